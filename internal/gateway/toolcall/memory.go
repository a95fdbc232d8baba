package toolcall

import "pentect/bindings"

// memory asks the store once for each handle, however often one call repeats it.
type memory struct {
	Store
	states map[bindings.Handle]state
	values map[bindings.Handle][]byte
}

type state struct {
	live bool
	lost error
}

func (r *Rewriter) withMemory() *Rewriter {
	forCall := *r
	forCall.Store = memory{r.Store, map[bindings.Handle]state{}, map[bindings.Handle][]byte{}}
	return &forCall
}

func (m memory) Check(h bindings.Handle) (live bool, lost, err error) {
	s, known := m.states[h]
	if !known {
		if s.live, s.lost, err = m.Store.Check(h); err == nil {
			m.states[h] = s
		}
	}
	return s.live, s.lost, err
}

func (m memory) Fetch(h bindings.Handle) (value []byte, err error) {
	value, known := m.values[h]
	if !known {
		if value, err = m.Store.Fetch(h); err == nil {
			m.values[h] = value
		}
	}
	return value, err
}
