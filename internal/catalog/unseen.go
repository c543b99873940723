package catalog

// AnyKey is a Key, or the public type of one.
type AnyKey interface {
	~struct{ Kind, Scope, Name string }
}

// BlindSpots are the keys, scopes and kinds that could not be observed.
type BlindSpots[K AnyKey] map[K]bool

// NewBlindSpots returns nil if there are none.
func NewBlindSpots[K AnyKey](keys []K) BlindSpots[K] {
	if len(keys) == 0 {
		return nil
	}
	spots := make(BlindSpots[K], len(keys))
	for _, key := range keys {
		spots[key] = true
	}
	return spots
}

// Cover reports whether a key is in a blind spot.
func (u BlindSpots[K]) Cover(key K) bool {
	k := Key(key)
	return u[key] || u[K{Kind: k.Kind, Scope: k.Scope}] || u[K{Kind: k.Kind}] || u[K{Scope: k.Scope}] || u[K{}]
}

// An Address names what a write goes to: by its id, which outlasts a rename, or
// else by its place.
type Address struct {
	key     Key
	ordinal int
	ID      string
}

// AddressOf returns the address of an instance.
func AddressOf[K AnyKey](key K, ordinal int, id string) Address {
	if id != "" {
		return Address{key: Key{Kind: Key(key).Kind}, ID: id}
	}
	return Address{key: Key(key), ordinal: ordinal}
}
