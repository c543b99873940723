package controller

import (
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	operationsTotal = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "reconplan_operations_total", Help: "Writes to children, by how they ended.",
	}, []string{"controller", "action", "state"})
	ownersGauge = prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "reconplan_owners", Help: "Owners, by the condition that is true of them.",
	}, []string{"controller", "condition"})
	holdsGauge = prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "reconplan_holds", Help: "Holds in the last plan of each owner, by their code.",
	}, []string{"controller", "code"})
)

func init() { metrics.Registry.MustRegister(operationsTotal, ownersGauge, holdsGauge) }

// gauges are those to which one owner adds one each.
type gauges []prometheus.Gauge

func (v *verdict) gauges(controller string) gauges {
	all := gauges{ownersGauge.WithLabelValues(controller, v.state().Type)}
	for _, code := range v.holds {
		all = append(all, holdsGauge.WithLabelValues(controller, code.String()))
	}
	return all
}

func (g *gauges) set(next gauges) {
	for _, gauge := range next {
		gauge.Inc()
	}
	for _, gauge := range *g {
		gauge.Dec()
	}
	*g = next
}
