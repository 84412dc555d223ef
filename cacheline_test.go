package atomiccounter

import (
	"fmt"
	"testing"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

func TestLineSizeLaysOutTheRows(t *testing.T) {
	for detected, want := range map[int]int{0: minLineSize, 200: 256, 256: 256} {
		t.Run(fmt.Sprint(detected), func(t *testing.T) {
			layOutRows(detected)
			defer layOutRows(detectLineSize())
			testkit.Equal(t, "CacheLineSize", CacheLineSize(), want)

			var counters [70]Int64 // several chunks
			for i := range counters {
				testkit.Heat(&counters[i], func() { counters[i].Add(0) })
			}
			testkit.Churn(t, 8, 200, func(int, int) {
				for i := range counters {
					counters[i].Inc()
				}
			})
			row := uintptr(want * linesPerRow)
			owners := map[uintptr]int{}
			own := func(address unsafe.Pointer, p int) {
				if other, ok := owners[uintptr(address)/row]; ok && other != p {
					t.Fatalf("rows %d and %d share %d aligned bytes", p, other, row)
				}
				owners[uintptr(address)/row] = p
			}
			for i := range counters {
				testkit.Equal(t, "Read", counters[i].Read(), 1600)
				top := counters[i].shared.Load().cells.Tallest()
				own(unsafe.Pointer(top), -1)
				for p := range top.Rows() {
					cell := top.Find(p)
					own(unsafe.Pointer(cell), p)
				}
			}
		})
	}
}
