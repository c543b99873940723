package compose

// For the tests, which label a model's networks and volumes as Compose would.
var (
	NetworkFingerprint = networkFingerprint
	VolumeFingerprint  = volumeFingerprint
)
