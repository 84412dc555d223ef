package wait

import "syscall"

// yield lets another thread have the CPU, and keeps the P. runtime.Gosched would
// do the opposite: the thread would go on using the CPU that the rival needs,
// and the caller would queue behind every runnable goroutine.
func yield() { syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) }

const yieldKeepsP = true
