package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

const routesAnnotation = "ingress.example.com/routes"

var (
	errNoService       = errors.New("there is no Service with the Deployment's name")
	errMalformedRoutes = errors.New("the Service's annotation " + routesAnnotation + " is malformed")
)

// A route is one item of a Service's annotation.
type route struct {
	Name, Host, Path string
	Port             string // a name or a number

	portNumber int32
}

// routesOf returns all the routes of a Service, with their defaults, or none: half a list would have the other
// half deleted.
func routesOf(service *corev1.Service) ([]*route, error) {
	text, ok := service.Annotations[routesAnnotation]
	if !ok {
		return nil, nil
	}
	routes, err := parseRoutes(text, service.Spec.Ports)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errMalformedRoutes, err)
	}
	return routes, nil
}

func parseRoutes(text string, ports []corev1.ServicePort) ([]*route, error) {
	var routes []*route
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	switch err := decoder.Decode(&routes); {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case routes == nil: // as a template leaves it when a variable is not set
		return nil, errors.New("it is empty; write [] for no routes")
	case !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF):
		return nil, errors.New("there is more after the list")
	}
	names, addresses := map[string]bool{}, map[string]bool{}
	for i, r := range routes {
		switch err := r.complete(ports); {
		case err != nil:
			return nil, fmt.Errorf("route %d: %w", i+1, err)
		case names[r.Name]:
			return nil, fmt.Errorf("route %d: the name %q is used twice", i+1, r.Name)
		case addresses[r.Host+r.Path]:
			return nil, fmt.Errorf("route %d: %q is routed twice", i+1, r.Host+r.Path)
		}
		names[r.Name], addresses[r.Host+r.Path] = true, true
	}
	return routes, nil
}

// complete checks a route, gives it a path, and finds the number of its port.
func (r *route) complete(ports []corev1.ServicePort) error {
	if r == nil {
		return errors.New("it is empty")
	}
	switch r.Path = cmp.Or(r.Path, "/"); {
	case len(validation.IsDNS1123Label(r.Name)) > 0:
		return fmt.Errorf("the name %q is not a DNS label", r.Name)
	case r.Host != "" && !isHost(r.Host):
		return fmt.Errorf("the host %q is not a DNS name", r.Host)
	case !isPath(r.Path):
		return fmt.Errorf("the path %q is not absolute and clean", r.Path)
	}
	if r.Port == "" && len(ports) != 1 {
		return fmt.Errorf("it needs a port, as the Service has %d", len(ports))
	}
	i := slices.IndexFunc(ports, func(p corev1.ServicePort) bool {
		return r.Port == "" || r.Port == p.Name || r.Port == strconv.Itoa(int(p.Port))
	})
	if i < 0 {
		return fmt.Errorf("the Service has no port %q", r.Port)
	}
	r.portNumber = ports[i].Port
	return nil
}

func isHost(host string) bool {
	_, notAnAddress := netip.ParseAddr(host)
	return notAnAddress != nil && len(validation.IsDNS1123Subdomain(strings.TrimPrefix(host, "*."))) == 0
}

// isPath accepts what the API server accepts as a prefix.
func isPath(p string) bool {
	clean := path.Clean(p)
	return path.IsAbs(p) && p != "//" && (p == clean || p == clean+"/") && !strings.Contains(strings.ToLower(p), "%2f")
}
