package testkit

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// canHeat is edited to false in verify's build that keeps every value cold. The same tests
// then run on cold values.
const canHeat = true

// Heat calls write until value is hot, and returns the number of calls. So a test needs no
// count of its own, which a change to the rule of heat could leave too small.
func Heat(value any, write func()) (writes int) {
	return HeatUntil(func() bool { return IsHot(value) }, write)
}

// HeatUntil is Heat for any condition that needs cells. It always makes some writes. If the
// condition never holds it panics, since it may be on any goroutine, or outside a test.
func HeatUntil(isHot func() bool, write func()) (writes int) {
	const writesPerLook = 64 // a look after every write would hold the rate down

	deadline := rt.Nanotime() + int64(30*time.Second) // a synctest bubble's clock would stand still
	for {
		for range writesPerLook {
			write()
		}
		writes += writesPerLook
		if isHot() || !canHeat {
			return writes
		}
		if rt.Nanotime() > deadline {
			panic(fmt.Sprintf("testkit: a value is still cold after %d writes", writes))
		}
	}
}

// CheckHot checks that each value is hot.
func CheckHot(t testing.TB, values ...any) {
	t.Helper()
	for _, value := range values {
		if canHeat && !IsHot(value) {
			t.Errorf("a %T is cold, so the test has missed its cells", value)
		}
	}
}

// IsHot reports whether any part of value is hot. See [HotParts].
func IsHot(value any) bool { return HotParts(value) > 0 }

// HotParts returns how many of a value's cell.Sets offer cells to writers. A Map, for example,
// has one for each key. The argument is a pointer, and the value may be in use.
//
// It follows atomic pointers only, since it could race with a store to a plain one. So it does
// not see a Vec's metrics. It panics for a type in which it could never find a Set.
func HotParts(value any) int {
	v := reflect.ValueOf(value).Elem()
	if !leadsToSet(v.Type()) {
		panic(fmt.Sprintf("testkit: a %T has no cell.Set", value))
	}
	return countHot(v, map[unsafe.Pointer]bool{})
}

func countHot(v reflect.Value, followed map[unsafe.Pointer]bool) (hot int) {
	switch t := v.Type(); {
	case !leadsToSet(t):
	case isSet(t):
		if loadPointer(v.Field(0)) != nil { // the column on offer
			hot = 1
		}
	case isAtomicPointer(t):
		target := loadPointer(v)
		if target != nil && !followed[target] {
			followed[target] = true
			hot = countHot(reflect.NewAt(targetType(t), target).Elem(), followed)
		}
	case t.Kind() == reflect.Struct:
		for i := range v.NumField() {
			hot += countHot(v.Field(i), followed)
		}
	default:
		for i := range v.Len() {
			hot += countHot(v.Index(i), followed)
		}
	}
	return hot
}

var leadsToSetCache sync.Map // from a reflect.Type to a bool

// leadsToSet reports whether countHot could find a Set in a value of type t.
func leadsToSet(t reflect.Type) bool {
	found, ok := leadsToSetCache.Load(t)
	if !ok {
		found = searchForSet(t, map[reflect.Type]bool{})
		leadsToSetCache.Store(t, found)
	}
	return found.(bool)
}

func searchForSet(t reflect.Type, searched map[reflect.Type]bool) bool {
	if searched[t] {
		return false
	}
	searched[t] = true
	switch {
	case isSet(t):
		return true
	case isAtomicPointer(t):
		return searchForSet(targetType(t), searched)
	case t.Kind() == reflect.Array || t.Kind() == reflect.Slice:
		return searchForSet(t.Elem(), searched)
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			if searchForSet(t.Field(i).Type, searched) {
				return true
			}
		}
	}
	return false
}

// isSet is true for a cell.Set and for a users.Cells. It goes by the name, because those packages'
// own tests import this one.
func isSet(t reflect.Type) bool {
	_, name, _ := strings.Cut(t.PkgPath()+"."+t.Name(), "/internal/")
	return strings.HasPrefix(name, "cell.Set[") || name == "users.Cells"
}

func isAtomicPointer(t reflect.Type) bool {
	return strings.HasPrefix(t.Name(), "Pointer[") && t.PkgPath() == "sync/atomic"
}

// targetType returns the T of an atomic.Pointer[T], whose first field is a [0]*T.
func targetType(pointer reflect.Type) reflect.Type { return pointer.Field(0).Type.Elem().Elem() }

// loadPointer loads an atomic.Pointer of any type.
func loadPointer(pointer reflect.Value) unsafe.Pointer {
	return atomic.LoadPointer((*unsafe.Pointer)(pointer.Addr().UnsafePointer()))
}
