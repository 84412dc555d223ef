package striped

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// Terms of a few bits each, far apart and of both signs, make ties and cancel.
func TestExactSumRoundsOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var sum exactSum
		exact := new(big.Float).SetPrec(400)
		var terms []float64
		for range 1 + random.IntN(8) {
			x := math.Ldexp(float64(random.IntN(7)-3), 53*random.IntN(4)+random.IntN(3))
			terms = append(terms, x)
			sum.add(x)
			exact.Add(exact, big.NewFloat(x))
		}
		if want, _ := exact.Float64(); sum.rounded() != want {
			t.Fatalf("the sum of %x is %x, want %x", terms, sum.rounded(), want)
		}
	}
}
