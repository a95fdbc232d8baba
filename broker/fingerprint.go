package broker

import (
	"pentect/bindings"
	"pentect/broker/identity"
	"pentect/broker/store"
)

// fingerprintPurpose derives the key of fingerprints, which are the same whatever the scope of handles is.
const fingerprintPurpose = "fingerprints"

// FingerprintKey returns the key with which bindings.NewID gives the IDs that Client.Fingerprints does.
func (s *Session) FingerprintKey() (identity.Key, error) {
	key, err := identity.Load(s.Dirs.State)
	if err != nil {
		return nil, err
	}
	return key.Derive(fingerprintPurpose), nil
}

// Fingerprints tells a change in values without releasing them. A reference that has no value now gets the zero ID.
func (c *Client) Fingerprints(refs []bindings.Ref) ([]bindings.ID, error) {
	q, err := c.query(refs)
	if err != nil {
		return nil, err
	}
	ids, _, err := opFingerprints.do(c, q)
	return ids, err
}

var opFingerprints = newOp("fingerprints", func(c *call, q query) ([]bindings.ID, error) {
	key, ids := c.key.Derive(fingerprintPurpose), make([]bindings.ID, len(q.Refs))
	for i := range q.Refs {
		if values, _, err := c.store.Fetch(c.view(q.View), q.Refs[i:i+1]); err == nil {
			ids[i] = bindings.NewID(key, values[0])
			store.Wipe(values)
		}
	}
	return ids, nil
})
