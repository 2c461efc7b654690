package kernel

import (
	"errors"
	"net/netip"
	"strconv"
	"strings"

	"mapreduce/mr/internal/sql/vector"
)

// Package net/url refuses a whole URL for one stray % or space, and logs are full of those. So the functions here
// cut out the part that they need, and leave the rest unread.

var logFunctions = []Function{
	{
		Names: []string{"url_decode"}, Usage: "text", Topic: Logs,
		About:     "the text with each escape such as `%20` decoded; a `+` stays",
		Overloads: textToText(func(out *vector.Vector, text string) string { return decodeURL(out, text, '+') }),
	},
	{
		Names: []string{"url_host"}, Usage: "url", Topic: Logs,
		About:     "the host after `//`, in lower case and without a port, or else NULL",
		Overloads: ofTexts(1, vector.Text, hostsOfURLs),
	},
	{
		Names: []string{"url_param"}, Usage: "url, name", Topic: Logs,
		About:     "the first parameter of that name in a URL, a path or a query string, decoded, or else NULL",
		Overloads: ofTexts(2, vector.Text, parametersOfURLs),
	},
	{
		Names: []string{"in_network"}, Usage: "address, network", Topic: Logs,
		About: "whether an IPv4 or IPv6 address, with or without a port, is in a network such as `'10.0.0.0/8'`; " +
			"NULL for what is no address",
		Overloads: []Overload{{
			Takes: takes(vector.Text, vector.Text), Gives: vector.Computed(vector.Boolean), Make: makeInNetwork,
		}},
	},
}

// decodeURL decodes the valid escapes of text, and puts plus in place of each +. It uses out's memory if it needs any.
func decodeURL(out *vector.Vector, text string, plus byte) string {
	if strings.IndexByte(text, '%') < 0 && (plus == '+' || strings.IndexByte(text, '+') < 0) {
		return text
	}
	decoded := out.Room()
	for i := 0; i < len(text); i++ {
		b := text[i]
		if b == '+' {
			b = plus
		} else if b == '%' && i+2 < len(text) {
			if code, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				b = byte(code)
				i += 2
			}
		}
		decoded = append(decoded, b)
	}
	return out.Keep(decoded)
}

// cutURLScheme returns what follows the "https://" or the "//" at the start of a URL.
func cutURLScheme(url string) (rest string, ok bool) {
	for i := range len(url) {
		b := url[i]
		isLetter := b|0x20-'a' < 26
		if isLetter || i > 0 && (b-'0' <= 9 || b == '+' || b == '-' || b == '.') {
			continue
		}
		if i == 0 {
			return strings.CutPrefix(url, "//")
		}
		return strings.CutPrefix(url[i:], "://")
	}
	return "", false
}

func hostsOfURLs(f *Frame) {
	out := f.Out.MakeTexts(f.Rows)
	for row, url := range f.Args[0].Texts[:f.Rows] {
		out[row] = lowerCase.keep(f.Out, hostOfURL(url))
		if out[row] == "" {
			f.Out.SetNull(row)
		}
	}
}

func hostOfURL(url string) string {
	host, ok := cutURLScheme(url)
	if !ok {
		return ""
	}
	if end := strings.IndexAny(host, `/?#\`); end >= 0 {
		host = host[:end]
	}
	host = host[strings.LastIndexByte(host, '@')+1:]
	if address, isIPv6 := strings.CutPrefix(host, "["); isIPv6 {
		host, _, _ = strings.Cut(address, "]")
	} else {
		host, _, _ = strings.Cut(host, ":")
	}
	return host
}

// queryOfURL returns the query string of a URL or a path. A text that is neither is a query string itself.
func queryOfURL(url string) string {
	url, _, _ = strings.Cut(url, "#")
	before, query, hasQuery := strings.Cut(url, "?")
	if _, hasScheme := cutURLScheme(url); hasScheme || strings.HasPrefix(url, "/") {
		return query
	}
	if hasQuery && !strings.Contains(before, "=") { // In next=/a?b the ? is part of a value.
		return query
	}
	return url
}

func parametersOfURLs(f *Frame) {
	out := f.Out.MakeTexts(f.Rows)
	for row, url := range f.Args[0].Texts[:f.Rows] {
		found := false
		for query := queryOfURL(url); query != "" && !found; {
			var parameter string
			parameter, query, _ = strings.Cut(query, "&")
			name, text, _ := strings.Cut(parameter, "=")
			found = decodeURL(f.Out, name, ' ') == f.Args[1].Texts[row]
			if found {
				out[row] = decodeURL(f.Out, text, ' ')
			}
		}
		if !found {
			f.Out.SetNull(row)
		}
	}
}

var errNotANetwork = errors.New("is not an address with a prefix length, such as 10.0.0.0/8 or 2001:db8::/32")

// parseNetwork takes an address alone as a network of one.
func parseNetwork(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen()), nil
	}
	network, err := netip.ParsePrefix(text)
	if err != nil {
		return network, errNotANetwork
	}
	return network, nil
}

// parseClientAddress reads 10.0.0.1, 10.0.0.1:80, ::1, [::1] or [::1]:80.
func parseClientAddress(text string) (netip.Addr, error) {
	isBracketed := strings.HasPrefix(text, "[")
	switch {
	case isBracketed && strings.HasSuffix(text, "]"):
		return netip.ParseAddr(text[1 : len(text)-1])
	case isBracketed || strings.Count(text, ":") == 1:
		withPort, err := netip.ParseAddrPort(text)
		return withPort.Addr(), err
	}
	return netip.ParseAddr(text)
}

func makeInNetwork(c Call) (Kernel, error) {
	networks, err := parseArgument(c, 1, "network", parseNetwork)
	return func(f *Frame) {
		out := f.Out.MakeInts(f.Rows, 0)
		for row, text := range f.Args[0].Texts[:f.Rows] {
			network, ok := networks.at(f, row)
			address, err := parseClientAddress(text)
			if !ok || err != nil {
				f.Out.SetNull(row)
				continue
			}
			// A server that listens on IPv6 logs an IPv4 client as ::ffff:10.0.0.1.
			out[row] = oneIfTrue(network.Contains(address.Unmap()) || network.Contains(address.WithZone("")))
		}
	}, err
}
