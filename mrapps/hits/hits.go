// Hits reports the requests, the bytes and the largest response for each path of an access log.
package main

type Hit struct {
	Path  string `mr:",optional"` // A request that is not HTTP has none.
	Bytes int64
}

type Stats struct{ Hits, Bytes, Largest int64 }

func Map(_ string, h Hit, emit func(string, Stats)) { emit(h.Path, Stats{1, h.Bytes, h.Bytes}) }

func Combine(a, b Stats) Stats {
	return Stats{a.Hits + b.Hits, a.Bytes + b.Bytes, max(a.Largest, b.Largest)}
}

func main() {}
