package kernel

import (
	"errors"
	"strconv"
	"strings"
)

// A jsonPath leads from a JSON value to one within it. The empty path leads to the value itself.
type jsonPath []jsonStep

// A jsonStep leads into an object, into an array or, as a step of a pointer may, into either.
type jsonStep struct {
	inObject, inArray bool
	key               string
	index             int  // from 0, or from the end if negative
	isWildcard        bool // it leads to every member
}

var errBadJSONPath = errors.New(`is not a JSON path such as $.a[0]."b c"`)

// parseJSONPath reads a path that starts with $, a pointer that starts with /, or else one key.
func parseJSONPath(text string) (jsonPath, error) {
	switch {
	case text == "":
		return nil, nil
	case text[0] == '/':
		return parseJSONPointer(text), nil
	case text[0] != '$':
		return jsonPath{{inObject: true, key: text}}, nil
	}
	var path jsonPath
	for text = text[1:]; text != ""; {
		step, rest, ok := cutJSONStep(text)
		if !ok {
			return nil, errBadJSONPath
		}
		path = append(path, step)
		text = rest
	}
	return path, nil
}

func cutJSONStep(text string) (step jsonStep, rest string, ok bool) {
	switch {
	case strings.HasPrefix(text, `."`):
		end := endOfRawString(text, 1)
		if end < 3 || text[end-1] != '"' {
			return step, "", false
		}
		return jsonStep{inObject: true, key: unquoteRaw(nil, text[1:end])}, text[end:], true
	case text[0] == '.':
		end := strings.IndexAny(text[1:]+".", ".[") + 1
		key := text[1:end]
		return jsonStep{inObject: true, key: key, isWildcard: key == "*"}, text[end:], key != "" && key != "**"
	case text[0] == '[':
		inner, rest, isClosed := strings.Cut(text[1:], "]")
		if strings.HasPrefix(inner, "#-") {
			inner = inner[1:]
		}
		index, err := strconv.Atoi(inner)
		step = jsonStep{inArray: true, index: index, isWildcard: inner == "*"}
		return step, rest, isClosed && (err == nil || step.isWildcard)
	}
	return step, "", false
}

var jsonPointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// parseJSONPointer follows RFC 6901.
func parseJSONPointer(text string) (path jsonPath) {
	for token := range strings.SplitSeq(text[1:], "/") {
		index, err := strconv.Atoi(token)
		isIndex := err == nil && index >= 0 && token == strconv.Itoa(index)
		key := jsonPointerEscapes.Replace(token)
		path = append(path, jsonStep{inObject: true, inArray: isIndex, key: key, index: index})
	}
	return path
}

// follow returns the raw value that the path leads to, or "" if there is none. It stops before a wildcard, and
// returns the steps that are left.
func (p jsonPath) follow(raw string) (string, jsonPath) {
	for i, step := range p {
		switch {
		case step.isWildcard:
			return raw, p[i:]
		case step.inArray && isRawArray(raw):
			raw = rawElement(raw, step.index)
		case step.inObject:
			raw = rawField(raw, step.key)
		default:
			raw = ""
		}
	}
	return raw, nil
}

// appendAll appends every raw value that the path leads to.
func (p jsonPath) appendAll(found []string, raw string) []string {
	raw, rest := p.follow(raw)
	switch {
	case raw == "":
	case rest == nil:
		found = append(found, raw)
	case rest[0].inArray == isRawArray(raw):
		for _, member := range rawMembers(raw) {
			found = rest[1:].appendAll(found, member)
		}
	}
	return found
}
