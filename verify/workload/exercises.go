package workload

import "github.com/atomiccounter/atomiccounter"

func newExercises() []exercise {
	var counter atomiccounter.Int64
	return []exercise{
		{"Int64", counter.Inc, func() int64 { return counter.Swap(0) }},
	}
}
