package atomiccounter

func BaseOf(c *Int64) int64 { return c.shared.Load().base.Load() }
