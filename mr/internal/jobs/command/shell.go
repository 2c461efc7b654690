package command

import (
	"strings"
)

// simpleCommands splits a script into commands and those into words, as sh
// does but with no expansion. It leaves out where output is redirected to.
func simpleCommands(script string) (commands [][]string) {
	var words []string
	var word []byte
	var quote byte
	isTarget := false // whether the next word is the target of a > redirection
	endWord := func() {
		if len(word) > 0 {
			if !isTarget {
				words = append(words, string(word))
			}
			word, isTarget = nil, false
		}
	}
	endCommand := func() {
		endWord()
		if len(words) > 0 {
			commands = append(commands, words)
			words = nil
		}
	}
	for i := 0; i < len(script); i++ {
		switch c := script[i]; {
		case c == '\\' && quote != '\'' && i+1 < len(script):
			i++
			word = append(word, script[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == 0 && strings.IndexByte("\n|&;", c) >= 0:
			endCommand()
		case quote == 0 && strings.IndexByte(" \t<>()`", c) >= 0:
			endWord()
			isTarget = isTarget || c == '>'
		default:
			word = append(word, c)
		}
	}
	endCommand()
	return commands
}

// nestedCommands also splits each quoted word, which may be a script of its own, as after sh -c.
func nestedCommands(script string) (commands [][]string) {
	for _, words := range simpleCommands(script) {
		commands = append(commands, words)
		for _, word := range words {
			if len(word) < len(script) && strings.ContainsAny(word, " \t\n|;&") {
				commands = append(commands, nestedCommands(word)...)
			}
		}
	}
	return commands
}
