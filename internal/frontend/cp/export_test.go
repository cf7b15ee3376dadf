package cp

// ForgetDraws has the next draw decoded from all of its registers.
func (p *Processor) ForgetDraws() { p.queues[Graphics].draws = drawCache{} }

// Generation is how many keys the cache of draws takes before it drops any.
const Generation = generation
