// Package bench compares atomiccounter with its peers. It holds only
// benchmarks, which the command in ./report runs and tabulates.
//
// A benchmark's name ends in impl=NAME. Ours start with "ours", a model of a
// method that cannot be installed starts with "model-", and a baseline that
// does not do the same job, and so is no peer, starts with "floor-".
package bench
