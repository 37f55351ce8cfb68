{{- if .Values.server.enabled }}
{{- $server := .Values.server }}
{{- $deployment := .Files.Get "files/components/server/deployment.yaml" | fromYaml }}
{{- $_ := set $deployment.metadata "namespace" .Release.Namespace }}
{{- $_ := set $deployment.spec "replicas" $server.replicas }}
{{- $template := $deployment.spec.template }}
{{- $_ := set $template.metadata "labels" (merge $template.metadata.labels .Values.podLabels) }}
{{- with .Values.podAnnotations }}
{{- $_ := set $template.metadata "annotations" . }}
{{- end }}
{{- $pod := unset $template.spec "nodeSelector" }}
{{- range $field := list "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
{{- with get $.Values $field }}
{{- $_ := set $pod $field . }}
{{- end }}
{{- end }}
{{- $container := first $pod.containers }}
{{- $_ := set $container "image" (printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion)) }}
{{- $_ := set $container "args" (concat $container.args $server.extraArgs) }}
{{- $_ := set $container "resources" $server.resources }}
{{- if .Values.anyNamespace }}
{{- $key := dict "name" "argocd-cmd-params-cm" "key" "applicationsetcontroller.namespaces" "optional" true }}
{{- $_ := set $container "env" (list (dict "name" "ARGOCD_APPLICATIONSET_CONTROLLER_NAMESPACES" "valueFrom" (dict "configMapKeyRef" $key))) }}
{{- end }}
{{ toYaml $deployment }}
{{- include "rollingsync.file" (dict "root" . "path" "files/components/server/service.yaml") }}
{{- include "rollingsync.file" (dict "root" . "path" "files/components/server/rbac.yaml") }}
{{- if .Values.anyNamespace }}
{{- include "rollingsync.file" (dict "root" . "path" "files/components/server-any-namespace/rbac.yaml") }}
{{- end }}
{{- if .Values.networkPolicies }}
{{- include "rollingsync.file" (dict "root" . "path" "files/components/server/network-policy.yaml") }}
{{- end }}
{{- end }}
