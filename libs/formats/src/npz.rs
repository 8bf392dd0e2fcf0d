//! `.npz` archives, and the sparse matrices that SciPy saves in them.

use std::io::{Cursor, Read, Write};

use anyhow::{Context, Result, bail, ensure};
use npyz::WriterBuilder;
use renorm_graph::Sparse;
use zip::write::SimpleFileOptions;

use crate::array::{Array, csr};

const MAX_MEMBER_BYTES: u64 = 8 << 30;
const MAX_ROWS: u32 = 1 << 28;

pub struct Npz<'a>(zip::ZipArchive<Cursor<&'a [u8]>>);

impl<'a> Npz<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        Ok(Self(zip::ZipArchive::new(Cursor::new(bytes)).context("not an .npz archive")?))
    }

    pub fn array(&mut self, name: &str) -> Result<Array> {
        let member = self.0.by_name(&format!("{name}.npy"));
        let member = member.with_context(|| format!("cannot open the array `{name}`"))?;
        let size = member.size();
        ensure!(size <= MAX_MEMBER_BYTES, "`{name}` unpacks to {size} bytes; the limit is 8 GiB");
        // One byte more reaches the end of the member, where its checksum is tested.
        Array::read(member.take(size + 1)).with_context(|| format!("array `{name}`"))
    }

    /// The compressed rows whose arrays are named `<prefix>indptr` and so on.
    pub fn compressed(&mut self, prefix: &str, shape: &[u32]) -> Result<Sparse> {
        let [indptr, indices, data] =
            ["indptr", "indices", "data"].map(|name| self.array(&format!("{prefix}{name}")));
        csr(shape, &indptr?, &indices?, &data?)
    }

    fn coordinates(&mut self, rows: u32, width: u32) -> Result<Sparse> {
        let (row_of, columns) = (self.array("row")?.indices()?, self.array("col")?.indices()?);
        let values = self.array("data")?.reals()?;
        let fits = row_of.len() == columns.len() && row_of.len() == values.len();
        ensure!(fits && row_of.iter().all(|&row| row < rows), "`row` does not fit the matrix");
        let mut order: Vec<usize> = (0..row_of.len()).collect();
        order.sort_by_key(|&at| row_of[at]);
        let offsets: Vec<usize> =
            (0..=rows).map(|row| order.partition_point(|&at| row_of[at] < row)).collect();
        let (columns, values): (Vec<_>, Vec<_>) =
            order.iter().map(|&at| (columns[at], values[at])).unzip();
        Sparse::from_csr(width as usize, &offsets, &columns, &values)
    }
}

/// Reads what `scipy.sparse.save_npz` writes.
pub fn read_sparse(bytes: &[u8]) -> Result<Sparse> {
    let mut npz = Npz::open(bytes)?;
    let format = npz.array("format").context("not saved by scipy.sparse.save_npz")?.ascii();
    let shape = npz.array("shape")?.indices()?;
    let [rows, width] = shape[..] else { bail!("a matrix cannot have the shape {shape:?}") };
    ensure!(rows <= MAX_ROWS, "{rows} rows; the limit is {MAX_ROWS}");
    match format.as_str() {
        "csr" => npz.compressed("", &shape),
        "csc" => Ok(npz.compressed("", &[width, rows])?.transposed()),
        "coo" => npz.coordinates(rows, width),
        other => bail!("the sparse format {other:?} is not read; save the matrix as CSR"),
    }
}

pub fn write_sparse(matrix: &Sparse) -> Result<Vec<u8>> {
    let signed = |index: usize| i32::try_from(index).context("too many entries for an .npz file");
    let indptr = matrix.offsets().iter().map(|&at| signed(at)).collect::<Result<Vec<_>>>()?;
    let shape = [matrix.rows() as i64, matrix.width() as i64];
    let members: [(&str, &str, &[usize], &[u8]); 5] = [
        ("indices", "<i4", &[matrix.columns().len()], bytemuck::cast_slice(matrix.columns())),
        ("indptr", "<i4", &[indptr.len()], bytemuck::cast_slice(&indptr)),
        ("format", "|S3", &[], b"csr"),
        ("shape", "<i8", &[2], bytemuck::cast_slice(&shape)),
        ("data", "<f4", &[matrix.values().len()], bytemuck::cast_slice(matrix.values())),
    ];
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_level(Some(2)).large_file(true);
    for (name, element, shape, bytes) in members {
        archive.start_file(format!("{name}.npy"), options)?;
        let shape: Vec<u64> = shape.iter().map(|&n| n as u64).collect();
        (npyz::WriteOptions::new_header_only().dtype(npyz::DType::Plain(element.parse()?)))
            .shape(&shape)
            .writer(&mut archive)
            .write_header_only()?;
        archive.write_all(bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}
