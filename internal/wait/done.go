package wait

// Done reports, without waiting, whether a context's Done channel is closed. The
// channel may be nil. This is faster than the context's Err, which before Go 1.25
// takes a lock that all its users share.
func Done(done <-chan struct{}) bool {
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
