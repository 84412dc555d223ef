// Package poll looks, without waiting, at a context's Done channel.
package poll

// Closed reports whether done, which may be nil, is closed. It is faster than a
// context's Err, which before Go 1.25 takes a lock that its users then share.
func Closed(done <-chan struct{}) bool {
	if done == nil {
		return false
	}
	select {
	case <-done:
		return true
	default:
		return false
	}
}
