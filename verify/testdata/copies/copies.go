// Package copies has, on each marked line, a copy that vet must report.
package copies

import "github.com/atomiccounter/atomiccounter"

var made = atomiccounter.MakeInt64()

func Int64(atomiccounter.Int64) {} // reported
