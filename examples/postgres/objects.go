package main

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The marks on a Pod.
const (
	clusterLabel         = group + "/cluster"
	podSpecAnnotation    = group + "/podSpec"    // the spec as it was sent, before defaults and webhooks
	restartingAnnotation = group + "/restarting" // set by the controller, and removed by the agent
	lagAnnotation        = group + "/lag"        // set by the agent
)

const (
	postgresContainer  = "postgres"
	bootstrapContainer = "bootstrap"
	projectedVolume    = "projected"
)

// instanceObjects returns the Pod of one instance, and its volume claims.
func instanceObjects(c *Cluster, name, bootstrapImage string) (_ *corev1.Pod, claims []*corev1.PersistentVolumeClaim, _ error) {
	pod := &corev1.Pod{ObjectMeta: named(c, name), Spec: basePodSpec(c, bootstrapImage)}
	addClaim := func(volume, claim string, size resource.Quantity) {
		claims = append(claims, volumeClaim(c, claim, size))
		mount(&pod.Spec, volume, corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}})
	}
	addClaim("data", name, c.Spec.Storage)
	if size := c.Spec.WALStorage; size != nil {
		addClaim("wal", name+"-wal", *size)
	}
	if projected := c.Spec.ProjectedVolume; projected != nil && len(projected.Sources) > 0 {
		mount(&pod.Spec, projectedVolume, corev1.VolumeSource{Projected: projected})
	}

	stored, err := json.Marshal(pod.Spec)
	pod.Annotations = map[string]string{podSpecAnnotation: string(stored)}
	if at := c.Annotations[restartAnnotation]; at != "" {
		pod.Annotations[restartAnnotation] = at
	}
	return pod, claims, err
}

func basePodSpec(c *Cluster, bootstrapImage string) corev1.PodSpec {
	agent := corev1.VolumeMount{Name: "agent", MountPath: "/agent"}
	return corev1.PodSpec{
		ServiceAccountName:        "default",
		SchedulerName:             c.Spec.SchedulerName,
		TopologySpreadConstraints: c.Spec.TopologySpreadConstraints,
		Volumes:                   []corev1.Volume{{Name: agent.Name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}},
		InitContainers: []corev1.Container{{
			Name: bootstrapContainer, Image: bootstrapImage, Args: []string{"install", "/agent/run"},
			VolumeMounts: []corev1.VolumeMount{agent},
		}},
		Containers: []corev1.Container{{
			Name: postgresContainer, Image: c.Spec.Image, Command: []string{"/agent/run"},
			Env: c.Spec.Env, Resources: c.Spec.Resources,
			VolumeMounts: []corev1.VolumeMount{agent},
			ReadinessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{
				HTTPGet: &corev1.HTTPGetAction{Path: "/readyz", Port: intstr.FromInt32(8000)},
			}},
		}},
	}
}

// mount gives PostgreSQL a volume, at /name.
func mount(spec *corev1.PodSpec, name string, source corev1.VolumeSource) {
	postgres := &spec.Containers[0]
	spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	postgres.VolumeMounts = append(postgres.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: "/" + name})
}

func volumeClaim(c *Cluster, name string, size resource.Quantity) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: named(c, name),
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}},
		},
	}
}

func named(c *Cluster, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{clusterLabel: c.Name}}
}
