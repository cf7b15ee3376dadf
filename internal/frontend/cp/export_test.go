package cp

// ForgetDraw has the next draw decoded from all of its registers.
func (p *Processor) ForgetDraw() { p.queues[Graphics].last.current = false }
