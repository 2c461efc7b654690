package command

import "strings"

// A word is one of a command's, without its quotes, and its place in the script.
type word struct {
	text       string
	start, end int
}

// simpleCommands is placedCommands without the places.
func simpleCommands(script string) (commands [][]string) {
	for _, words := range placedCommands(script) {
		var texts []string
		for _, w := range words {
			texts = append(texts, w.text)
		}
		commands = append(commands, texts)
	}
	return commands
}

// placedCommands splits a script into commands and those into words, as sh
// does but with no expansion. It leaves out where output is redirected to.
func placedCommands(script string) (commands [][]word) {
	var words []word
	var text []byte
	var quote byte
	isTarget, start := false, 0
	endWord := func(end int) {
		if len(text) > 0 {
			if !isTarget {
				words = append(words, word{string(text), start, end})
			}
			text, isTarget = nil, false
		}
		start = end + 1
	}
	endCommand := func(end int) {
		if endWord(end); len(words) > 0 {
			commands, words = append(commands, words), nil
		}
	}
	for i := 0; i < len(script); i++ {
		switch c := script[i]; {
		case c == '\\' && quote != '\'' && i+1 < len(script):
			i++
			text = append(text, script[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == 0 && strings.IndexByte("\n|&;", c) >= 0:
			endCommand(i)
		case quote == 0 && strings.IndexByte(" \t<>()`", c) >= 0:
			endWord(i)
			isTarget = isTarget || c == '>'
		default:
			text = append(text, c)
		}
	}
	endCommand(len(script))
	return commands
}

// hasPipeline reports whether a lone | stands between two of a script's commands.
func hasPipeline(script string) bool {
	commands := placedCommands(script)
	for i := 1; i < len(commands); i++ {
		if before := commands[i-1]; strings.Count(script[before[len(before)-1].end:commands[i][0].start], "|") == 1 {
			return true
		}
	}
	return false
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
