//go:build race

package rt

import "runtime"

// Race says whether the race detector is on.
const Race = true

// HideOrder stops the race detector from inferring an order from the caller's
// atomic operations, until ShowOrder. An order that the product does not promise
// would hide its users' races.
func HideOrder() { runtime.RaceDisable() }

// ShowOrder undoes HideOrder.
func ShowOrder() { runtime.RaceEnable() }
