package order

import "sort"

// A signpost tells where in a file one record starts.
type signpost struct {
	index  int
	offset int64
}

// signposts is a sparse index of a file. When it outgrows its share of memory, every other entry is dropped.
type signposts struct {
	posts   []signpost
	most    int
	spacing int64 // the least distance between two posts, in bytes
	records int
}

func newSignposts(memory int) signposts {
	return signposts{posts: []signpost{{}}, most: max(memory>>10, 256), spacing: 1 << 10}
}

// note is told the offset of each record in turn.
func (s *signposts) note(offset int64) {
	s.records++
	if offset-s.posts[len(s.posts)-1].offset < s.spacing {
		return
	}
	if len(s.posts) >= s.most {
		for i := range len(s.posts) / 2 {
			s.posts[i] = s.posts[2*i]
		}
		s.posts, s.spacing = s.posts[:len(s.posts)/2], 2*s.spacing
	}
	s.posts = append(s.posts, signpost{s.records - 1, offset})
}

// before returns the last signpost that is not past a record.
func (s *signposts) before(index int) signpost {
	return s.posts[sort.Search(len(s.posts), func(i int) bool { return s.posts[i].index > index })-1]
}
