package main

import (
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reconplan/reconplan/observe"
)

// observePod says what part a Pod plays.
func observePod(c *Cluster, in *observe.Instance, pod *corev1.Pod) {
	in.Role, in.Lag = roleOf(c, pod)
	// In a switchover, two instances are changing roles and the rest are changing whom they follow.
	in.Fenced = c.fences(pod.Name) || c.switchingOver()
	if in.Health = observe.NotReady; isReady(pod) {
		in.Health = observe.Ready
	}
}

// roleOf takes a follower that reports no lag to be the furthest behind, and unfit to lead.
func roleOf(c *Cluster, pod *corev1.Pod) (_ observe.Role, lag int64) {
	if pod.Name == c.currentPrimary() {
		return observe.Leader, 0
	}
	lag, err := strconv.ParseInt(strings.TrimSpace(pod.Annotations[lagAnnotation]), 10, 64)
	if err != nil || lag < 0 {
		return observe.Ineligible, math.MaxInt64
	}
	return observe.Follower, lag
}

// isReady counts a Pod as down from the moment that it is asked to restart, before its probe can tell.
func isReady(pod *corev1.Pod) bool {
	_, restarting := pod.Annotations[restartingAnnotation]
	return !restarting && pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning &&
		slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue })
}
