package rounds

// Status sums p up in one word: its resolution while it is open, and then its state.
func (p *Proposal) Status() string {
	if state := p.State(); state != Open {
		return string(state)
	}
	return string(p.Standing.Resolution)
}
