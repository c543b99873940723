package request

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/blkiodev"
	"github.com/moby/moby/api/types/container"
)

// cdiName matches a device of the Container Device Interface, as in "vendor.com/gpu=0".
var cdiName = regexp.MustCompile(`^[A-Za-z][\w.-]*/[A-Za-z][\w.-]*=\w[\w.:-]*$`)

const nanoCPUs = 1e9

// resources returns a container's limits and devices. Those under deploy win.
func (d *draft) resources(s *types.ServiceConfig) container.Resources {
	deployed := orZero(s.Deploy).Resources
	limits, reserved, blkio := orZero(deployed.Limits), orZero(deployed.Reservations), orZero(s.BlkioConfig)
	r := container.Resources{
		Memory: int64(cmp.Or(limits.MemoryBytes, s.MemLimit)), MemoryReservation: int64(cmp.Or(reserved.MemoryBytes, s.MemReservation)),
		MemorySwap: int64(s.MemSwapLimit), MemorySwappiness: unlessZero(int64(s.MemSwappiness)), OomKillDisable: new(s.OomKillDisable),
		NanoCPUs: int64(cmp.Or(float32(limits.NanoCPUs), s.CPUS) * nanoCPUs), CPUShares: s.CPUShares, CpusetCpus: s.CPUSet,
		CPUCount: s.CPUCount, CPUPercent: int64(s.CPUPercent * 100), CPUPeriod: s.CPUPeriod, CPUQuota: s.CPUQuota,
		CPURealtimePeriod: s.CPURTPeriod, CPURealtimeRuntime: s.CPURTRuntime,
		PidsLimit: unlessZero(cmp.Or(max(limits.Pids, 0), s.PidsLimit)), CgroupParent: s.CgroupParent, DeviceCgroupRules: s.DeviceCgroupRules,

		BlkioWeight: blkio.Weight,
		BlkioWeightDevice: each(blkio.WeightDevice, func(w types.WeightDevice) *blkiodev.WeightDevice {
			return &blkiodev.WeightDevice{Path: w.Path, Weight: w.Weight}
		}),
		BlkioDeviceReadBps: each(blkio.DeviceReadBps, throttle), BlkioDeviceReadIOps: each(blkio.DeviceReadIOps, throttle),
		BlkioDeviceWriteBps: each(blkio.DeviceWriteBps, throttle), BlkioDeviceWriteIOps: each(blkio.DeviceWriteIOps, throttle),

		DeviceRequests: each(reserved.Devices, deviceRequest),
		Ulimits: each(slices.Sorted(maps.Keys(s.Ulimits)), func(name string) *container.Ulimit {
			u := orZero(s.Ulimits[name])
			return &container.Ulimit{Name: name, Soft: int64(cmp.Or(u.Soft, u.Single)), Hard: int64(cmp.Or(u.Hard, u.Single))}
		}),
	}
	var cdi []string
	for _, device := range s.Devices {
		if device.Source == device.Target && cdiName.MatchString(device.Source) {
			cdi = append(cdi, device.Source)
		} else {
			r.Devices = append(r.Devices, container.DeviceMapping{PathOnHost: device.Source, PathInContainer: device.Target, CgroupPermissions: device.Permissions})
		}
	}
	if len(cdi) > 0 {
		r.DeviceRequests = append(r.DeviceRequests, container.DeviceRequest{Driver: "cdi", DeviceIDs: cdi})
	}
	for _, gpu := range s.Gpus {
		gpu.Capabilities = append(slices.Clip(gpu.Capabilities), "gpu")
		r.DeviceRequests = append(r.DeviceRequests, deviceRequest(gpu))
	}
	return r
}

func throttle(t types.ThrottleDevice) *blkiodev.ThrottleDevice {
	return &blkiodev.ThrottleDevice{Path: t.Path, Rate: uint64(t.Rate)}
}

func deviceRequest(r types.DeviceRequest) container.DeviceRequest {
	return container.DeviceRequest{Driver: r.Driver, Count: int(r.Count), DeviceIDs: r.IDs, Capabilities: [][]string{r.Capabilities}, Options: r.Options}
}
