package lru

import (
	"errors"
	"slices"
	"testing"
)

func TestTrimDropsWhatWasUsedLongestAgo(t *testing.T) {
	var m Map[string, string]
	var made, dropped []string
	use := func(keys ...string) {
		for _, key := range keys {
			_, _ = m.Get(key, func() (string, error) { made = append(made, key); return key, nil })
		}
	}
	use("a", "b", "c", "d", "a", "c")
	if _, err := m.Get("e", func() (string, error) { return "", errors.ErrUnsupported }); err == nil || m.Len() != 4 {
		t.Errorf("a failure gave %v, and left %d entries", err, m.Len())
	}
	m.Trim(2, func(value string) { dropped = append(dropped, value) })
	use("a", "b", "c")
	if !slices.Equal(dropped, []string{"d", "b"}) || !slices.Equal(made, []string{"a", "b", "c", "d", "b"}) {
		t.Errorf("dropped %v and made %v", dropped, made)
	}
}
