package parquet

import (
	"errors"
	"fmt"
)

// maxNesting bounds the depth of a schema, and so the recursion over it.
const maxNesting = 100

// A Column is a top-level field of the schema, or a field that is reached from one through structs alone.
type Column struct {
	Name   string
	Type   Type
	Fields []*Column // of a struct

	parent *Column // the struct that has this field
	shape  shape
	leaves []*leaf // all at or below this field, in the file's order
	err    error   // why the field cannot be read

	// The field is NULL where the definition level is below presentLevel.
	presentLevel uint32
	// A list or map is empty where the definition level equals presentLevel. Each of its items but the first
	// starts at repeatLevel.
	repeatLevel uint32
	item, key   *Column
	isRepeated  bool // whether the list is a repeated field, and not a group around one
}

// IsNested reports whether the column is a list, a map or a struct. Its JSON is then valid, and has no spaces
// between its tokens.
func (c *Column) IsNested() bool { return c.shape != shapeLeaf }

// path returns the column's dotted path.
func (c *Column) path() string {
	if c.parent == nil {
		return c.Name
	}
	return c.parent.path() + "." + c.Name
}

type shape uint8

const (
	shapeLeaf shape = iota
	shapeStruct
	shapeList
	shapeMap
)

// A leaf is a field of a physical type, which has a chunk in each row group.
type leaf struct {
	element
	typ                          Type
	index                        int // among the file's leaves
	size                         int // of a value in bytes, or zero for booleans and arrays of any length
	maxDefinition, maxRepetition uint32
}

// A schemaBuilder turns the footer's list of elements into a tree.
type schemaBuilder struct {
	elements []element // those not yet used
	leaves   []*leaf
}

// A position is what a field inherits from the groups that enclose it.
type position struct {
	depth                  int
	definition, repetition uint32
}

var nestedType = Type{Kind: JSON, Nested: true}

var errSchema = errors.New("its schema is not a valid tree")

func buildSchema(elements []element) ([]*Column, []*leaf, error) {
	if len(elements) == 0 {
		return nil, nil, errSchema
	}
	b := schemaBuilder{elements: elements[1:]}
	columns, err := b.fields(elements[0].children, position{})
	if err == nil && len(b.elements) > 0 {
		err = errSchema
	}
	return columns, b.leaves, err
}

func (b *schemaBuilder) fields(count int32, at position) ([]*Column, error) {
	at.depth++
	if at.depth > maxNesting {
		return nil, unsupportedError(fmt.Sprintf("nesting deeper than %d levels", maxNesting))
	}
	var fields []*Column
	for range count {
		field, err := b.field(at)
		if err != nil {
			return nil, err
		}
		fields = append(fields, field)
	}
	return fields, nil
}

// field builds the next element. One that is repeated becomes a list of its values, which is never NULL.
func (b *schemaBuilder) field(at position) (*Column, error) {
	if len(b.elements) == 0 {
		return nil, errSchema
	}
	e := b.elements[0]
	b.elements = b.elements[1:]
	switch e.repetition {
	case required:
		return b.value(e, at)
	case optional:
		at.definition++
		return b.value(e, at)
	case repeated:
		list := &Column{Name: e.name, Type: nestedType, shape: shapeList, presentLevel: at.definition}
		at.definition++
		at.repetition++
		item, err := b.value(e, at)
		if err != nil {
			return nil, err
		}
		list.repeatLevel = at.repetition
		list.isRepeated = true
		list.item = item
		list.leaves = item.leaves
		list.err = item.err
		return list, nil
	}
	return nil, errSchema
}

// value builds one occurrence of an element, whose own repetition is already counted in the position.
func (b *schemaBuilder) value(e element, at position) (*Column, error) {
	c := &Column{Name: e.name, presentLevel: at.definition}
	first := len(b.leaves)
	if e.isLeaf {
		l := &leaf{element: e, index: first, maxDefinition: at.definition, maxRepetition: at.repetition}
		c.err = l.resolveType()
		c.Type = l.typ
		c.leaves = []*leaf{l}
		b.leaves = append(b.leaves, l)
		return c, nil
	}
	var child element
	if len(b.elements) > 0 {
		child = b.elements[0]
	}
	fields, err := b.fields(e.children, at)
	if err != nil {
		return nil, err
	}
	c.Type = nestedType
	c.shape = shapeStruct
	c.Fields = fields
	c.leaves = b.leaves[first:]
	for _, field := range fields {
		field.parent = c
		if c.err == nil {
			c.err = field.err
		}
	}
	isCollection := len(fields) == 1 && child.repetition == repeated
	switch {
	case len(fields) == 0:
		c.err = unsupportedError("a group with no fields")
	case e.logical == logicalList && isCollection:
		c.becomeList(child)
	case e.logical == logicalMap && isCollection && e.repetition != repeated:
		c.becomeMap()
	case e.logical != logicalNone && e.logical != logicalList && e.logical != logicalMap:
		c.err = unsupportedError("the logical type " + enumName(e.logical, logicalNames))
		c.Type = Type{}
		c.Fields = nil
	}
	return c, nil
}

// unwrap turns a group of one repeated field into a list of that field's values.
func (c *Column) unwrap() {
	c.shape = shapeList
	c.repeatLevel = c.Fields[0].repeatLevel
	c.item = c.Fields[0].item
	c.Fields = nil
}

// becomeList interprets a group that is annotated LIST. Today the repeated child is a wrapper around the item. In
// older files it is the item itself, and the specification tells the two apart by its shape and its name.
func (c *Column) becomeList(child element) {
	c.unwrap()
	if len(c.item.Fields) != 1 || child.name == "array" || child.name == c.Name+"_tuple" {
		return
	}
	if inner := c.item.Fields[0]; !inner.isRepeated {
		c.item = inner
	}
}

// becomeMap interprets a group that is annotated MAP. One that has keys but no values is a list of those keys.
func (c *Column) becomeMap() {
	c.unwrap()
	switch entry := c.item.Fields; len(entry) {
	case 1:
		c.item = entry[0]
	case 2:
		c.shape = shapeMap
		c.key = entry[0]
		c.item = entry[1]
	}
}

// resolveType sets the leaf's size and logical type. It fails if the annotation is unknown or does not suit the
// physical type.
func (l *leaf) resolveType() error {
	switch l.physical {
	case typeBoolean, typeByteArray:
	case typeInt32, typeFloat:
		l.size = 4
	case typeInt64, typeDouble:
		l.size = 8
	case typeInt96:
		l.size = 12
	case typeFixedArray:
		l.size = int(l.length)
		if l.size <= 0 {
			return unsupportedError(fmt.Sprintf("a fixed length of %d bytes", l.size))
		}
	default:
		return unsupportedError("the physical type " + enumName(l.physical, physicalNames))
	}
	l.typ.Kind = l.kind()
	switch l.typ.Kind {
	case 0:
		return unsupportedError(fmt.Sprintf("the logical type %s on %s",
			enumName(l.logical, logicalNames), enumName(l.physical, physicalNames)))
	case Decimal:
		if l.scale < 0 || l.scale > l.precision || l.precision < 1 || l.precision > maxReadDigits {
			l.typ = Type{}
			return unsupportedError(fmt.Sprintf("DECIMAL(%d,%d)", l.precision, l.scale))
		}
		l.typ.Precision = int(l.precision)
		l.typ.Scale = int(l.scale)
	case Timestamp, TimeOfDay:
		l.typ.UTC = l.utc || l.physical == typeInt96 // Spark and Hive store instants in INT96.
		l.typ.Nanos = l.unit == nanos
	}
	return nil
}

var unannotatedKinds = [...]Kind{
	typeBoolean: Boolean, typeInt32: Integer, typeInt64: Integer, typeInt96: Timestamp,
	typeFloat: Float, typeDouble: Float, typeByteArray: Binary, typeFixedArray: Binary,
}

// kind returns the meaning of the leaf's annotation on its physical type, or zero if it has none.
func (l *leaf) kind() Kind {
	isInt := l.physical == typeInt32 || l.physical == typeInt64
	isBytes := l.physical == typeByteArray || l.physical == typeFixedArray
	hasUnit := l.unit >= millis && l.unit <= nanos
	switch logical := l.logical; {
	case logical == logicalNone, logical == logicalNull:
		return unannotatedKinds[l.physical]
	case logical == logicalString && isBytes, logical == logicalEnum && isBytes:
		return Text
	case logical == logicalJSON && isBytes:
		return JSON
	case logical == logicalBSON && isBytes:
		return Binary
	case logical == logicalInteger && isInt:
		return Integer
	case logical == logicalDecimal && (isInt || isBytes):
		return Decimal
	case logical == logicalDate && l.physical == typeInt32:
		return Date
	case logical == logicalTime && isInt && hasUnit:
		return TimeOfDay
	case logical == logicalTimestamp && l.physical == typeInt64 && hasUnit:
		return Timestamp
	case logical == logicalInterval && isBytes && l.size == 12:
		return Interval
	case logical == logicalUUID && isBytes && l.size == 16:
		return UUID
	case logical == logicalFloat16 && isBytes && l.size == 2:
		return Float
	}
	return 0
}
