//! Tables as plain Parquet files.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Schema};
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::{Compression, Encoding};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::ColumnPath;

use crate::Table;

/// Attributes lie in the file's key-value metadata under this prefix.
const PREFIX: &str = "renorm:";

impl Table {
    pub fn to_parquet(&self) -> Result<Vec<u8>> {
        let attributes = self.attributes.iter();
        let metadata =
            attributes.map(|(name, json)| KeyValue::new(PREFIX.to_owned() + name, json.clone()));
        let mut properties = WriterProperties::builder()
            .set_created_by("renorm".into())
            .set_key_value_metadata(Some(metadata.collect()))
            .set_compression(Compression::ZSTD(Default::default()))
            .set_statistics_enabled(EnabledStatistics::None)
            .set_dictionary_enabled(false);
        let mut fields = Vec::new();
        for (name, array) in &self.columns {
            let (path, leaf) = match array.data_type() {
                DataType::LargeList(item) => (vec![name, "list", item.name()], item.data_type()),
                plain => (vec![name.as_str()], plain),
            };
            if *leaf == DataType::UInt32 {
                // Node and feature numbers mostly ascend.
                let path = ColumnPath::new(path.into_iter().map(str::to_owned).collect());
                properties = properties.set_column_encoding(path, Encoding::DELTA_BINARY_PACKED);
            }
            fields.push(Field::new(name, array.data_type().clone(), false));
        }
        let arrays = self.columns.iter().map(|(_, array)| array.clone()).collect();
        let batch = RecordBatch::try_new(Arc::new(Schema::new(fields)), arrays)?;
        let mut writer = ArrowWriter::try_new(vec![], batch.schema(), Some(properties.build()))?;
        writer.write(&batch)?;
        Ok(writer.into_inner()?)
    }

    /// Reads what [`Table::to_parquet`] wrote.
    pub fn from_parquet(bytes: Bytes) -> Result<Self> {
        let builder = ParquetRecordBatchReaderBuilder::try_new(bytes)?;
        let (schema, file) = (builder.schema().clone(), builder.metadata().file_metadata());
        let attributes = (file.key_value_metadata().into_iter().flatten())
            .filter_map(|pair| Some((pair.key.strip_prefix(PREFIX)?.into(), pair.value.clone()?)))
            .collect();
        let rows = file.num_rows().max(1) as usize;
        let batch = builder.with_batch_size(rows).build()?.next().transpose()?;
        let batch = batch.unwrap_or_else(|| RecordBatch::new_empty(schema.clone()));
        let names = schema.fields().iter().map(|field| field.name().clone());
        Ok(Self { columns: names.zip(batch.columns().iter().cloned()).collect(), attributes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn example() -> Table {
        Table::default()
            .with("node", vec![3u32, u32::MAX])
            .with("theta", vec![0.5f64, -1.0])
            .with_lists("values", &[0, 0, 2], vec![1.0f32, 2.0])
            .with_text("name", ["a", "bc"])
            .with_attribute("beta", 1.5)
    }

    #[test]
    fn content_survives_a_round_trip() {
        let empty = Table::default().with::<u32>("a", vec![]).with_lists::<u32>("b", &[0], vec![]);
        let several_row_groups = Table::default().with("a", (0..2_500_000u32).collect());
        for table in [example(), empty, several_row_groups] {
            let read = Table::from_parquet(table.to_parquet().unwrap().into()).unwrap();
            assert_eq!(read.content_hash(), table.content_hash());
        }
    }

    #[test]
    fn the_content_hash_is_pinned() {
        assert_eq!(example().content_hash().short(), "94009efaa36d");
    }

    #[test]
    fn names_types_boundaries_and_attributes_are_content() {
        let zero = || Table::default().with("a", vec![0u32, 0]);
        let tables = [
            zero(),
            zero().with_attribute("nodes", 2),
            Table::default().with("b", vec![0u32, 0]),
            Table::default().with("a", vec![0f32, 0.0]),
            Table::default().with_lists("a", &[0, 1, 2], vec![0u32, 0]),
            Table::default().with_lists("a", &[0, 2, 2], vec![0u32, 0]),
        ];
        let hashes: std::collections::HashSet<_> = tables.iter().map(Table::content_hash).collect();
        assert_eq!(hashes.len(), tables.len());
    }
}
