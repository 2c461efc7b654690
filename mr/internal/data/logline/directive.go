package logline

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	nginxVariable = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\$(?:([A-Za-z_]\w*)|\{(\w+)\})`)
	})
	// An Apache directive may have a condition on the status and a choice of request, before its argument and letter.
	apacheVariable = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`%[!\d,<>]*(?:\{([^}]*)\})?[<>]?(\^..|.)`)
	})
)

// parseLayout returns a layout's variables, and the literal texts before, between and after them.
func parseLayout(layout string) (literals []string, variables []variable, err error) {
	text, err := layoutText(layout)
	if err != nil {
		return nil, nil, err
	}
	if !nginxVariable().MatchString(text) {
		return parseApache(text)
	}
	for _, match := range nginxVariable().FindAllStringSubmatch(text, -1) {
		name := match[1] + match[2]
		variables = append(variables, variable{name: name, kind: nginxKind(name)})
	}
	return nginxVariable().Split(text, -1), variables, nil
}

// layoutText takes the directive's name, the format's name and the quotes of a configuration file off a layout.
func layoutText(layout string) (string, error) {
	trimmed := strings.TrimSpace(layout)
	words, isClosed := configWords(trimmed)
	isDirective := len(words) > 1 && (words[0] == "log_format" || strings.EqualFold(words[0], "LogFormat"))
	switch {
	case isDirective && !isClosed:
		return "", errors.New("a quote in it is never closed")
	case isDirective && words[0] == "log_format":
		isEscape := func(word string) bool { return strings.HasPrefix(word, "escape=") }
		return strings.Join(slices.DeleteFunc(words[2:], isEscape), ""), nil
	case isDirective:
		return words[1], nil
	case isClosed && strings.HasPrefix(trimmed, "'") && strings.HasSuffix(strings.TrimSuffix(trimmed, ";"), "'"):
		return strings.Join(words, ""), nil
	case isClosed && strings.HasPrefix(trimmed, `"%`) && strings.Contains(words[0], " ") && len(words) <= 2:
		return words[0], nil
	}
	return configEscapes.Replace(layout), nil
}

var configEscapes = strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`, `\t`, "\t")

// configWords cuts a directive into words as both servers do, and reports whether every quote is closed.
func configWords(text string) (words []string, isClosed bool) {
	for {
		text = strings.TrimLeft(text, " \t\r\n\\") // Apache continues a line with a backslash.
		if text == "" || text[0] == ';' {
			return words, true
		}
		if text[0] != '"' && text[0] != '\'' {
			end := strings.IndexAny(text+" ", " \t\r\n;")
			words = append(words, text[:end])
			text = text[end:]
			continue
		}
		end := indexUnescaped(text[1:], text[:1])
		if end < 0 {
			return words, false
		}
		words = append(words, configEscapes.Replace(text[1:1+end]))
		text = text[end+2:]
	}
}

func nginxKind(name string) variableKind {
	switch name {
	case "time_local":
		return localTime
	case "request_uri", "uri", "document_uri":
		return urlPath
	case "is_args":
		return queryMark
	}
	if strings.HasPrefix(name, "upstream_") || strings.HasSuffix(name, "x_forwarded_for") {
		return commaList
	}
	return anyText
}

// apacheNames has a column for each directive of mod_log_config and mod_logio. Where the format access has the same
// field, it has the same name.
var apacheNames = map[string]string{
	"a": "client_ip", "A": "local_ip", "B": "bytes", "b": "bytes", "D": "duration_us", "f": "file", "h": "client",
	"H": "protocol", "I": "bytes_received", "k": "keepalives", "l": "ident", "L": "log_id", "m": "method",
	"O": "bytes_sent", "p": "port", "P": "pid", "q": "query", "r": "request", "R": "handler", "s": "status",
	"S": "bytes_transferred", "t": "time", "T": "duration_s", "u": "user", "U": "path", "v": "vhost",
	"V": "server_name", "X": "connection_status", "^FB": "first_byte_us",
}

func parseApache(text string) (literals []string, variables []variable, err error) {
	literals = []string{""}
	addLiteral := func(text string) { literals[len(literals)-1] += text }
	between := apacheVariable().Split(text, -1)
	for i, match := range apacheVariable().FindAllStringSubmatch(text, -1) {
		addLiteral(between[i])
		argument, letter := match[1], match[2]
		if letter == "%" {
			addLiteral("%")
			continue
		}
		v := apacheColumn(argument, letter)
		if v.name == "" {
			return nil, nil, fmt.Errorf("%s is no directive of Apache's LogFormat", match[0])
		}
		switch {
		case v.kind == localTime:
			addLiteral("[")
			literals = append(literals, "]")
		case letter == "t" && strings.Contains(argument, " "):
			return nil, nil, fmt.Errorf("the time of %s has spaces; write the layout with variables, "+
				"as in '$day $clock $client'", match[0])
		default:
			literals = append(literals, "")
		}
		variables = append(variables, v)
	}
	if len(between) > 0 {
		addLiteral(between[len(between)-1])
	}
	return literals, variables, nil
}

// apacheColumn returns a variable with no name if the directive is unknown.
func apacheColumn(argument, letter string) variable {
	switch {
	case slices.Contains([]string{"i", "o", "e", "n", "C", "x", "^ti", "^to"}, letter):
		name := strings.ReplaceAll(strings.ToLower(argument), "-", "_")
		if name == "x_forwarded_for" {
			return variable{name: name, kind: commaList}
		}
		return variable{name: name}
	case letter == "T" && argument != "":
		return variable{name: "duration_" + argument}
	case letter == "t" && argument != "":
		return variable{name: "time"}
	}
	kinds := map[string]variableKind{"t": localTime, "b": byteCount, "U": urlPath, "q": urlQuery}
	return variable{name: apacheNames[letter], kind: kinds[letter]}
}
