//! NumPy arrays, from `.npy` files and from pickles.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use renorm_graph::{Labels, Sparse};

use crate::dataset::from_dense;

pub struct Array {
    shape: Vec<usize>,
    /// NumPy's name for the element type, such as `<f4`.
    element: String,
    column_major: bool,
    bytes: Vec<u8>,
}

impl Array {
    pub fn new(
        shape: Vec<usize>,
        element: &str,
        column_major: bool,
        bytes: Vec<u8>,
    ) -> Result<Self> {
        let size = element.get(2..).and_then(|digits| digits.parse().ok());
        let size = size.with_context(|| format!("elements of type `{element}` are not read"))?;
        let expected = shape.iter().try_fold(size, |product: usize, &n| product.checked_mul(n));
        ensure!(
            expected == Some(bytes.len()),
            "an array of shape {shape:?} and type `{element}` cannot be {} bytes",
            bytes.len()
        );
        Ok(Self { shape, element: element.to_owned(), column_major, bytes })
    }

    /// Reads a `.npy` file. Memory follows the bytes present, not what the header claims.
    pub fn read(mut file: impl Read) -> Result<Self> {
        let header = npyz::NpyHeader::from_reader(&mut file).context("not a NumPy array")?;
        let npyz::DType::Plain(element) = header.dtype() else {
            bail!("arrays of records are not read");
        };
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let shape = header.shape().iter().map(|&n| n as usize).collect();
        Self::new(shape, &element.to_string(), header.order() == npyz::Order::Fortran, bytes)
    }

    /// The elements in the order of storage, each through `convert`.
    fn map<T>(&self, convert: impl Fn(f64) -> T) -> Result<Vec<T>> {
        macro_rules! read {
            ($type:ty) => {{
                let big_endian = self.element.starts_with('>');
                let decode = |&bytes| match big_endian {
                    true => <$type>::from_be_bytes(bytes),
                    false => <$type>::from_le_bytes(bytes),
                };
                self.bytes.as_chunks().0.iter().map(|bytes| convert(decode(bytes) as f64)).collect()
            }};
        }
        Ok(match &self.element[1..] {
            "b1" | "u1" => read!(u8),
            "i1" => read!(i8),
            "u2" => read!(u16),
            "i2" => read!(i16),
            "u4" => read!(u32),
            "i4" => read!(i32),
            "u8" => read!(u64),
            "i8" => read!(i64),
            "f4" => read!(f32),
            "f8" => read!(f64),
            _ => bail!("elements of type `{}` are not read; save them as float32", self.element),
        })
    }

    pub fn reals(&self) -> Result<Vec<f32>> {
        self.map(|value| value as f32)
    }

    pub fn indices(&self) -> Result<Vec<u32>> {
        let all = self.map(as_index)?.into_iter().enumerate();
        all.map(|(at, index)| index.with_context(|| format!("element {at} is not a valid index")))
            .collect()
    }

    pub fn labels(&self) -> Result<Labels> {
        Ok(Labels(self.indices()?.into_iter().map(Some).collect()))
    }

    /// A scalar of bytes or of UTF-32, as SciPy names its formats.
    pub fn ascii(&self) -> String {
        self.bytes.iter().filter(|&&byte| byte != 0).map(|&byte| char::from(byte)).collect()
    }

    pub fn matrix(&self) -> Result<Sparse> {
        let [rows, width @ (1..)] = self.shape[..] else {
            bail!("expected a matrix, found an array of shape {:?}", self.shape);
        };
        let values = self.reals()?;
        if !self.column_major {
            return from_dense(values.chunks(width));
        }
        let row = |row| values[row..].iter().step_by(rows).copied().collect::<Vec<_>>();
        from_dense((0..rows).map(row))
    }
}

pub fn as_index(value: f64) -> Option<u32> {
    (f64::from(value as u32) == value).then_some(value as u32)
}

/// A matrix from the arrays of SciPy's CSR form.
pub fn csr(shape: &[u32], indptr: &Array, indices: &Array, data: &Array) -> Result<Sparse> {
    let offsets: Vec<usize> = indptr.indices()?.into_iter().map(|at| at as usize).collect();
    let &[rows, width] = shape else { bail!("a matrix cannot have the shape {shape:?}") };
    ensure!(offsets.len() == rows as usize + 1, "`indptr` does not fit {rows} rows");
    Sparse::from_csr(width as usize, &offsets, &indices.indices()?, &data.reals()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_order_and_column_order_are_honoured() {
        let bytes = [1i16, 0, 2, 3].map(i16::to_be_bytes).concat();
        let matrix = Array::new(vec![2, 2], ">i2", true, bytes).unwrap().matrix().unwrap();
        assert_eq!(matrix, Sparse::from_rows(2, [vec![(0, 1.0), (1, 2.0)], vec![(1, 3.0)]]));
    }

    #[test]
    fn a_shape_must_fit_the_bytes() {
        assert!(Array::new(vec![usize::MAX, 8], "<f4", false, vec![0; 4]).is_err());
        assert!(Array::new(vec![1], "|O", false, vec![0; 8]).is_err());
    }
}
