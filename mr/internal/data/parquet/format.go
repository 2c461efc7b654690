package parquet

import (
	"errors"
	"fmt"
)

// Magic starts and ends a Parquet file.
const Magic = "PAR1"

// EncryptedMagic stands in place of Magic in a file whose footer is encrypted.
const EncryptedMagic = "PARE"

// The enums below have the numbers and the names of the specification's parquet.thrift.

type physicalType int32

const (
	typeBoolean physicalType = iota
	typeInt32
	typeInt64
	typeInt96
	typeFloat
	typeDouble
	typeByteArray
	typeFixedArray
)

var physicalNames = []string{
	"BOOLEAN", "INT32", "INT64", "INT96", "FLOAT", "DOUBLE", "BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY",
}

// isArray reports whether the type's stored values decode to strings, and not to integers.
func (p physicalType) isArray() bool { return p == typeInt96 || p >= typeByteArray }

type repetition int32

const (
	required repetition = iota
	optional
	repeated
)

type pageEncoding int32

const (
	encodingPlain           pageEncoding = 0
	encodingPlainDictionary pageEncoding = 2
	encodingRLE             pageEncoding = 3
	encodingBitPacked       pageEncoding = 4
	encodingDeltaInts       pageEncoding = 5
	encodingDeltaLengths    pageEncoding = 6
	encodingDeltaArrays     pageEncoding = 7
	encodingDictionary      pageEncoding = 8
	encodingStreamSplit     pageEncoding = 9
)

var encodingNames = []string{
	"PLAIN", "GROUP_VAR_INT", "PLAIN_DICTIONARY", "RLE", "BIT_PACKED", "DELTA_BINARY_PACKED",
	"DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY", "RLE_DICTIONARY", "BYTE_STREAM_SPLIT", "ALP",
}

type codec int32

const (
	codecNone   codec = 0
	codecSnappy codec = 1
	codecGzip   codec = 2
	codecZstd   codec = 6
	codecLZ4Raw codec = 7
)

var codecNames = []string{"none", "Snappy", "gzip", "LZO", "Brotli", "LZ4 with Hadoop's framing", "zstd", "raw LZ4"}

type pageType int32

const (
	dataPage pageType = iota
	indexPage
	dictionaryPage
	dataPageV2
)

// A logicalType is a field number in the union LogicalType, or zero for none.
type logicalType int32

const (
	logicalNone logicalType = iota
	logicalString
	logicalMap
	logicalList
	logicalEnum
	logicalDecimal
	logicalDate
	logicalTime
	logicalTimestamp
	logicalInterval
	logicalInteger
	logicalNull
	logicalJSON
	logicalBSON
	logicalUUID
	logicalFloat16
)

var logicalNames = []string{
	"none", "STRING", "MAP", "LIST", "ENUM", "DECIMAL", "DATE", "TIME", "TIMESTAMP", "INTERVAL", "INTEGER", "UNKNOWN",
	"JSON", "BSON", "UUID", "FLOAT16", "VARIANT", "GEOMETRY", "GEOGRAPHY",
}

// A timeUnit is a field number in the union TimeUnit.
type timeUnit int

const (
	millis timeUnit = iota + 1
	micros
	nanos
)

func (u timeUnit) perSecond() int64 { return [...]int64{millis: 1e3, micros: 1e6, nanos: 1e9}[u] }

// An annotation says how to interpret a physical type or a group.
type annotation struct {
	logical          logicalType
	unit             timeUnit
	utc              bool
	unsigned         bool
	precision, scale int32
}

// convertedTypes gives the meaning of each ConvertedType, the older kind of annotation.
var convertedTypes = []annotation{
	0:  {logical: logicalString},
	1:  {logical: logicalMap},
	2:  {logical: logicalMap}, // MAP_KEY_VALUE, which some writers put in the place of MAP
	3:  {logical: logicalList},
	4:  {logical: logicalEnum},
	5:  {logical: logicalDecimal},
	6:  {logical: logicalDate},
	7:  {logical: logicalTime, unit: millis, utc: true},
	8:  {logical: logicalTime, unit: micros, utc: true},
	9:  {logical: logicalTimestamp, unit: millis, utc: true},
	10: {logical: logicalTimestamp, unit: micros, utc: true},
	11: {logical: logicalInteger, unsigned: true},
	12: {logical: logicalInteger, unsigned: true},
	13: {logical: logicalInteger, unsigned: true},
	14: {logical: logicalInteger, unsigned: true},
	15: {logical: logicalInteger},
	16: {logical: logicalInteger},
	17: {logical: logicalInteger},
	18: {logical: logicalInteger},
	19: {logical: logicalJSON},
	20: {logical: logicalBSON},
	21: {logical: logicalInterval},
}

func enumName[E ~int32 | ~uint8](value E, names []string) string {
	if value >= 0 && int(value) < len(names) {
		return names[value]
	}
	return fmt.Sprintf("number %d", value)
}

// An unsupportedError names a feature that a valid file may use, but that this package does not have.
type unsupportedError string

func (e unsupportedError) Error() string { return string(e) + " is not supported" }
func (e unsupportedError) Unwrap() error { return errors.ErrUnsupported }

const errEncrypted = unsupportedError("Parquet's encryption")
