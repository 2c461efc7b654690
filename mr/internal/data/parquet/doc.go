// Package parquet reads and writes Apache Parquet files, a column at a time.
//
// A file is a series of row groups and a footer that describes them. A row group holds one chunk for each leaf of
// the schema, and a chunk is a series of compressed pages. A chunk may start with a dictionary page, and its data
// pages then hold codes, which are indexes into that dictionary.
//
// NULLs and nesting are stored as two small numbers beside each value. The definition level counts the optional and
// repeated fields on the leaf's path that are present, so anything below the maximum is a NULL or an empty list. The
// repetition level says which of the lists on that path gains an element, and is zero at the start of a row.
//
// # Reading
//
// [Open] reads only the footer, which gives the columns, the row groups and their [Stats]. A [Reader] then reads one
// column, in batches:
//
//	reader, err := file.NewReader(file.Column("price"))
//	for group, about := range file.RowGroups {
//		reader.Start(group)
//		for left := about.Rows; left > 0; left -= parquet.MaxBatch {
//			batch, err := reader.Read(int(min(left, parquet.MaxBatch)))
//			...
//		}
//	}
//
// Values come as a [Vector] of int64, float64 or string, and are never rounded. Lists, maps and structs come as
// JSON text. Errors name the column and the cause, and leave it to the caller to name the file.
//
// # Writing
//
// A [Writer] takes the same vectors, for a flat schema that is given up front.
package parquet
