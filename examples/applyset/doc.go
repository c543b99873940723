// Applyset plans and applies a set of Kubernetes manifests, and writes only what the server would change.
//
// Usage:
//
//	applyset plan  -f PATH [--live FILE] [--out FILE] [flags]
//	applyset apply -f PATH [--plan FILE] [--wait | --watch] [flags]
//	applyset why KEY -f PATH [--live FILE] [flags]
//
// Plan prints what apply would do. With --live it needs no cluster: the file holds what kubectl get prints with
// --show-managed-fields and -o json or -o yaml, and CRDs in it supply schemas.
//
//	kubectl get -f app/ -o json --show-managed-fields > live.json
//	applyset plan -f app/ --live live.json --field-manager kubectl --adopt
//
// Apply carries the plan out with server-side apply, waits for what other objects depend on, and reports which
// objects are applied and healthy. It keeps no state but a label and two annotations on each object, so it can
// be killed at any point and run again.
//
//	applyset apply -f app/ --name shop --prune --wait
//
// Plan saves the plan with --out. Given that file with --plan, and the same manifests and flags, apply does
// nothing that is not in it. Why explains what the plan does to one object.
//
//	applyset plan -f app/ --name shop --prune --out plan.json
//	applyset why Deployment.apps/shop/web -f app/ --name shop --prune
//	applyset apply -f app/ --name shop --prune --plan plan.json
//
// The flags of all three are:
//
//	-f, --filename PATH      a file, a folder, or - for standard input; may be repeated
//	-R, --recursive          also read the folders inside a folder
//	-n, --namespace NAME     the namespace of the set; without it, manifests may name any
//	    --kubeconfig FILE    as for kubectl
//	    --context NAME       as for kubectl
//	-o, --output FORMAT      text, json or mermaid
//	    --field-manager NAME the manager that applies; by default, applyset
//	    --name NAME          the set, which owns its objects; by default, the field manager
//	    --adopt              take over objects that belong to no set, and the fields of kubectl apply
//	    --adopt-from NAME    as --adopt, and also those that belong to this other set
//	    --former-manager M   take over the fields of manager M, such as helm; may be repeated
//	    --prune              delete the set's objects, of any kind, that have left the manifests
//	    --allow-empty        accept an empty set, and so prune everything
//	    --approve TOKEN      lift the hold that shows this token; may be repeated
//	    --create-only K=P    leave path P of kind K as it is live: Deployment.apps=spec.replicas
//
// Those of apply alone are:
//
//	--plan FILE              do only what this saved plan has; it resumes an apply that was cut off
//	--wait                   until every object is healthy, and every pruned one is gone; what Pods
//	                         use is pruned only once their rollouts have ended
//	--timeout DURATION       how long to go on once the manifests are checked; by default, 5m
//	--watch                  go on until interrupted: follow the files, and repair drift
//	--interval DURATION      the pause between passes; by default, 2s
//
// Plan and why exit with 0 if they made a plan. Apply exits with 0 if every object was made, and nothing failed or
// was held; it writes nothing if a manifest has a field or a version that the server lacks. All exit with
// 1 after an error, and with 2 for a wrong command line.
package main
