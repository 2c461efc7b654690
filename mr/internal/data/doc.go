// Package data groups the path that bytes take: files into lines (input, inflate, lines), lines into records (record,
// logline), records to their reduces (shuffle, sortkey), and results into files (output). Packages number,
// datetime and jsonstring read and write single values. None of them knows of tasks or jobs.
package data
