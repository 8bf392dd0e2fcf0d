//! `.npz` archives, and the sparse matrices that SciPy saves in them.

use std::io::{Cursor, Read, Write};

use anyhow::{Context, Result, bail, ensure};
use npyz::WriterBuilder;
use renorm_graph::{Sparse, group_by_row};
use zip::write::SimpleFileOptions;

use crate::array::{Array, csr};
use crate::limits::{check_declared, check_unpacked};

pub struct Npz<'a>(zip::ZipArchive<Cursor<&'a [u8]>>);

impl<'a> Npz<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        Ok(Self(zip::ZipArchive::new(Cursor::new(bytes)).context("not an .npz archive")?))
    }

    pub fn names(&self) -> Vec<String> {
        let name =
            |index| Some(self.0.name_for_index(index)?.ok()?.strip_suffix(".npy")?.to_owned());
        (0..self.0.len()).filter_map(name).collect()
    }

    pub fn array(&mut self, name: &str) -> Result<Array> {
        let member = self.0.by_name(&format!("{name}.npy"));
        let member = member.with_context(|| format!("cannot open the array `{name}`"))?;
        let size = member.size();
        check_unpacked(size).with_context(|| format!("array `{name}`"))?;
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
        check_declared(rows.into(), values.len())?;
        let fits = row_of.len() == columns.len() && row_of.len() == values.len();
        ensure!(fits && row_of.iter().all(|&row| row < rows), "`row` does not fit the matrix");
        let entries =
            row_of.iter().copied().zip(columns.iter().copied().zip(values.iter().copied()));
        let (offsets, entries) = group_by_row(rows as usize, entries);
        let (columns, values): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        Sparse::from_csr(width as usize, &offsets, &columns, &values)
    }
}

pub fn is_npz(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK") && Npz::open(bytes).is_ok_and(|npz| !npz.names().is_empty())
}

/// Reads what `scipy.sparse.save_npz` writes.
pub fn read_sparse(bytes: &[u8]) -> Result<Sparse> {
    let mut npz = Npz::open(bytes)?;
    let format = npz.array("format").context("not saved by scipy.sparse.save_npz")?.ascii();
    let shape = npz.array("shape")?.indices()?;
    let [rows, width] = shape[..] else { bail!("a matrix cannot have the shape {shape:?}") };
    match format.as_str() {
        "csr" => npz.compressed("", &shape),
        "csc" => {
            let transposed = npz.compressed("", &[width, rows])?;
            check_declared(rows.into(), transposed.values().len())?;
            Ok(transposed.transposed())
        }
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
