{{- $enabled := .Values.admissionPolicy }}
{{- if eq (toString $enabled) "auto" }}
{{- /* The objects are cluster-wide. A second release turns off both crds and userRoles, and must not own these either. */}}
{{- $enabled = and (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) (or .Values.crds .Values.userRoles) }}
{{- end }}
{{- if $enabled }}
{{- include "rollingsync.file" (dict "root" . "path" "files/base/admission-policy.yaml") }}
{{- end }}
