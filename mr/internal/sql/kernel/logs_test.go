package kernel

import "testing"

func TestLogFunctions(t *testing.T) {
	checkTextCases(t, [][]string{
		{"url_decode", "a+b%20%zz%C3%a9%4", "a+b %zzé%4"}, {"url_decode", "%ff", "\xff"},
		{"url_host", "https://me:p@ss@Example.COM:8080/a@b?c", "example.com"},
		{"url_host", "//a.example?x", "a.example"},
		{"url_host", "http://[2001:db8::1]:80/", "2001:db8::1"}, {"url_host", "-", "NULL"},
		{"url_host", "/go?to=http://a.example", "NULL"},
		{"url_param", "https://a.example/p?qq=0&q=a+b%26&q=2#q=3", "q", "a b&"},
		{"url_param", "/p?a%5B%5D=1", "a[]", "1"},
		{"url_param", "next=/a?b=1&c=2", "next", "/a?b=1"}, {"url_param", "?a&b=1", "a", ""},
		{"url_param", "/a=1", "/a", "NULL"}, {"url_param", "/p#x?a=1", "a", "NULL"},
		{"url_param", "p.php?a=1", "a", "1"},
		{"in_network", "10.1.2.3", "10.0.0.0/8", "#1"}, {"in_network", "11.1.2.3:80", "10.0.0.0/8", "#0"},
		{"in_network", "::ffff:10.0.0.1", "10.9.9.9/8", "#1"}, {"in_network", "10.0.0.1", "10.0.0.1", "#1"},
		{"in_network", "[2001:db8::1]:443", "2001:db8::/32", "#1"}, {"in_network", "[fe80::1%eth0]", "fe80::/10", "#1"},
		{"in_network", "::1", "10.0.0.0/8", "#0"}, {"in_network", "a.example", "10.0.0.0/8", "NULL"},
		{"in_network", "10.0.0.1", "10.0.0.0/33", "refused: the network is not"},
	})
}
