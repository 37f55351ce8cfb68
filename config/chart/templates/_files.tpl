{{/*
Renders the objects of a file under files/ in the release's namespace, with `overrides` merged into each.
Those files are copies of the manifests for kustomize, so that both ways to install give the same objects.
*/}}
{{- define "rollingsync.file" }}
{{- $root := .root }}
{{- $overrides := .overrides | default dict }}
{{- range required (print "the chart lacks " .path) ($root.Files.Get .path) | splitList "\n---\n" }}
{{- $object := mergeOverwrite (fromYaml .) (deepCopy $overrides) }}
{{- if not (regexMatch "^(Cluster|CustomResource|ValidatingAdmission)" $object.kind) }}
{{- $_ := set $object.metadata "namespace" $root.Release.Namespace }}
{{- end }}
{{- range $object.subjects }}
{{- $_ := set . "namespace" $root.Release.Namespace }}
{{- end }}
{{- if and (eq $root.Values.mode "dry-run") $object.rules (regexMatch "-(write|workloads)$" $object.metadata.name) }}
{{- $_ := set $object "rules" list }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
