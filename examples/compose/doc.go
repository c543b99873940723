// Compose prints what `docker compose up` would do, and why. With --engine it
// plans against the engine that DOCKER_HOST names, and with --apply it also
// carries the plan out. Without them it talks to no engine.
//
//	compose [-f FILE]... [--engine | --apply | --state FILE...] [-o text|json|mermaid] [flags] [SERVICE...]
//
// Compose files load as Compose loads them: with overrides, .env, profiles and
// interpolation. State files are the output of `docker inspect` for containers,
// networks, volumes and images, in any mix; with none, nothing exists yet.
//
//	docker inspect $(docker ps -aq) $(docker network ls -q) $(docker volume ls -q) $(docker images -q) > state.json
//	compose -f compose.yaml --state state.json
//
// These flags mean what they do for `up`:
//
//	-f, --file  -p, --project-name  --project-directory  --env-file  --profile
//	--all-resources  --compatibility  --scale  --no-deps  --no-start
//	--force-recreate  --no-recreate  --always-recreate-deps  --remove-orphans
//	-V, --renew-anon-volumes  -y, --yes
//
// These change no plan, and count with --apply, which builds nothing and always detaches:
//
//	-d, --detach  -t, --timeout  --build  --no-build  --pull  --wait  --wait-timeout
//
// With --roll SERVICE, the service's containers change one at a time, each once
// the last is healthy. --max-unavailable and --max-surge set another budget.
//
//	compose --apply --roll web --max-surge 1
//
// A volume that has diverged is recreated only with --yes, or --confirm-volume
// KEY. With --down it plans `down`, which removes volumes only with -v, --volumes
// or --confirm-volume.
//
// The plan goes to standard output, and notes and progress to standard error. The
// exit status is 0 for any plan, 1 for bad input and 2 for bad flags. With --apply
// it is also 1 if anything has failed or is held.
//
// See docs/compose.md for the engines that were tried, and for where a plan
// differs from Compose's on purpose.
package main
