package plan

import (
	"context"
	"slices"

	"mapreduce/mr/internal/data/input"
)

type cutsKey struct{}

// WithCuts is how package mrtest sets Options.Cuts, which the library does not offer to users.
func WithCuts(ctx context.Context, cuts []int64) context.Context {
	return context.WithValue(ctx, cutsKey{}, cuts)
}

// CutsIn returns what WithCuts was given, or nil.
func CutsIn(ctx context.Context) []int64 {
	cuts, _ := ctx.Value(cutsKey{}).([]int64)
	return cuts
}

func cutAt(file *input.File, cuts []int64) (splits []input.Split) {
	var start int64
	for _, end := range append(slices.Clone(cuts), file.Size) {
		splits, start = append(splits, input.Split{{File: file, Start: start, End: end}}), end
	}
	return splits
}
