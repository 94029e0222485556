//! One Parquet file, written row by row.

use std::fs::{self, File};
use std::io::{Error, Result, Write};
use std::path::PathBuf;
use std::sync::Arc;

use parquet::basic::Encoding;
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

/// The names of a table's columns of each type, in this order.
pub struct Schema {
    pub name: &'static str,
    pub integers: &'static [&'static str],
    pub reals: &'static [&'static str],
    pub texts: &'static [&'static str],
}

/// It holds no file open, since a process can have more threads than descriptors.
pub struct Table {
    schema: &'static Schema,
    path: PathBuf,
    rows_per_group: usize,
    integers: Vec<Vec<i64>>,
    reals: Vec<Vec<f64>>,
    texts: Vec<Vec<ByteArray>>,
    writer: SerializedFileWriter<Vec<u8>>,
}

impl Table {
    pub fn new(schema: &'static Schema, path: PathBuf, rows_per_group: usize) -> Result<Self> {
        let mut message = format!("message {} {{", schema.name);
        // Differences of times and small ids pack into a few bits, so no codec is needed.
        let mut properties = WriterProperties::builder()
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true);
        for &name in schema.integers {
            message += &format!("required int64 {name};");
            properties = properties.set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED);
        }
        for name in schema.reals {
            message += &format!("required double {name};");
        }
        for &name in schema.texts {
            message += &format!("required binary {name} (STRING);");
            properties = properties.set_column_dictionary_enabled(name.into(), true);
        }
        let columns = parse_message_type(&(message + "}"))?;
        Ok(Self {
            schema,
            path,
            rows_per_group,
            integers: vec![Vec::new(); schema.integers.len()],
            reals: vec![Vec::new(); schema.reals.len()],
            texts: vec![Vec::new(); schema.texts.len()],
            writer: SerializedFileWriter::new(
                Vec::new(),
                Arc::new(columns),
                Arc::new(properties.build()),
            )?,
        })
    }

    #[inline]
    pub fn push(&mut self, integers: &[u64], reals: &[f64], texts: &[&str]) -> Result<()> {
        debug_assert_eq!(
            [integers.len(), reals.len(), texts.len()],
            [self.integers.len(), self.reals.len(), self.texts.len()],
            "{}",
            self.schema.name
        );
        (self.integers.iter_mut().zip(integers))
            .for_each(|(column, it)| column.push(it.cast_signed()));
        (self.reals.iter_mut().zip(reals)).for_each(|(column, &it)| column.push(it));
        (self.texts.iter_mut().zip(texts)).for_each(|(column, &it)| column.push(it.into()));
        if self.integers[0].len() >= self.rows_per_group {
            self.encode()?;
            self.save()?;
        }
        Ok(())
    }

    pub fn close(mut self) -> Result<()> {
        if !self.integers[0].is_empty() {
            self.encode()?;
        }
        self.writer.finish()?;
        self.save()
    }

    fn encode(&mut self) -> parquet::errors::Result<()> {
        let mut group = self.writer.next_row_group()?;
        macro_rules! encode {
            ($columns:expr, $kind:ty) => {
                for values in &mut $columns {
                    if let Some(mut column) = group.next_column()? {
                        column.typed::<$kind>().write_batch(values, None, None)?;
                        column.close()?;
                    }
                    values.clear();
                }
            };
        }
        encode!(self.integers, Int64Type);
        encode!(self.reals, DoubleType);
        encode!(self.texts, ByteArrayType);
        group.close().map(drop)
    }

    /// Moves what is encoded to the end of the file.
    fn save(&mut self) -> Result<()> {
        let bytes = std::mem::take(self.writer.inner_mut());
        let save = || {
            self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
            File::options()
                .create(true)
                .append(true)
                .open(&self.path)?
                .write_all(&bytes)
        };
        save().map_err(|error: Error| {
            Error::new(error.kind(), format!("{}: {error}", self.path.display()))
        })
    }
}
