package plugin

import (
	"cmp"
	"math"
	"slices"

	"pentect/broker/detect"
	"pentect/broker/mask"
)

// union is a mask.Finder that hides whatever any member finds. Positions that it keeps
// between calls count from the place at which it last settled.
type union struct {
	members []member
	pending []detect.Finding
}

type member struct {
	mask.Finder
	settled int
}

func (u *union) Scan(window []byte, from int, final bool) (found []detect.Finding, settled int) {
	all, settled := detect.Shift(u.pending, from), len(window)
	for i := range u.members {
		m := &u.members[i]
		found, m.settled = m.Scan(window, from+m.settled, final)
		all, settled = append(all, found...), min(settled, m.settled)
	}
	slices.SortStableFunc(all, func(a, b detect.Finding) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End), cmp.Compare(a.Label, b.Label))
	})

	found = nil
	for len(all) > 0 && all[0].Start < settled {
		count, merged := mergeFirst(all)
		if merged.End > settled && merged.End-merged.Start <= detect.MaxFinding {
			settled = merged.Start // a later finding may still join it
			break
		}
		if all = all[count:]; merged.End-merged.Start > detect.MaxFinding {
			rest := merged
			rest.Start = min(settled, merged.Start+detect.MaxFinding)
			merged.End, all = rest.Start, append([]detect.Finding{rest}, all...)
		}
		found = append(found, merged)
	}
	u.pending = detect.Shift(all, -settled)
	for i := range u.members {
		u.members[i].settled -= settled
	}
	return found, settled
}

// Harmless is as detect.Scanner's: how much of the unsettled text no member needs held in a pause.
func (u *union) Harmless() int {
	harmless := math.MaxInt
	if len(u.pending) > 0 {
		harmless = u.pending[0].Start
	}
	for _, m := range u.members {
		end := m.settled
		if lenient, ok := m.Finder.(interface{ Harmless() int }); ok {
			end += lenient.Harmless()
		}
		harmless = min(harmless, end)
	}
	return max(0, harmless)
}

// mergeFirst merges the first of the sorted findings with those that overlap it.
func mergeFirst(sorted []detect.Finding) (count int, merged detect.Finding) {
	for merged = sorted[0]; count < len(sorted) && sorted[count].Start < merged.End; count++ {
		merged.End, merged.Secrecy = max(merged.End, sorted[count].End), max(merged.Secrecy, sorted[count].Secrecy)
	}
	return count, merged
}
