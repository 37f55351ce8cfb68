# Generated from controller/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rolloutpolicies.rollingsync.dev
spec:
  group: rollingsync.dev
  scope: Namespaced
  names:
    kind: RolloutPolicy
    plural: rolloutpolicies
    singular: rolloutpolicy
    shortNames:
      - rpol
    categories:
      - rollingsync
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: A RolloutPolicy adds approvals, soak times, checks and other rules to a rollout. An ApplicationSet uses a policy by naming it in the annotation rollingsync.dev/policy.
          properties:
            spec:
              type: object
              description: How the ApplicationSets that use this policy are rolled out.
              properties:
                rollingSync:
                  type: object
                  description: 'Steps for each ApplicationSet that has strategy.type: RollingSync and no steps of its own.'
                  properties:
                    steps:
                      type: array
                      description: The steps, in order.
                      items:
                        type: object
                        description: A step, as in an ApplicationSet's strategy.
                        properties:
                          matchExpressions:
                            type: array
                            description: The step selects the Applications whose labels match all of these. Without any, it selects all that are left.
                            items:
                              type: object
                              description: A condition on one label.
                              properties:
                                key:
                                  type: string
                                  description: The label's name.
                                  minLength: 1
                                  maxLength: 317
                                operator:
                                  type: string
                                  description: An Application without the label matches NotIn.
                                  enum:
                                    - In
                                    - NotIn
                                values:
                                  type: array
                                  description: The label's values.
                                  items:
                                    type: string
                                    description: A value.
                                    maxLength: 63
                                  minItems: 1
                                  maxItems: 1000
                              required:
                                - key
                                - operator
                                - values
                            maxItems: 20
                          maxUpdate:
                            description: "How many of the step's Applications may be updating at the same time: a number, or a percentage such as 25%. The default is all."
                            x-kubernetes-int-or-string: true
                            pattern: ^([0-9]{1,9}|(100|[0-9]{1,2})%)$
                            minimum: 0
                      minItems: 1
                      maxItems: 100
                  required:
                    - steps
                lanes:
                  type: object
                  description: Splits the set into lanes. Each lane goes through the steps by itself, with its own releases, gates, failures and history.
                  properties:
                    by:
                      type: array
                      description: Application labels. There is one lane for each combination of their values, and one for the Applications that lack any of them.
                      items:
                        type: string
                        description: A label's name.
                        minLength: 1
                        maxLength: 317
                      minItems: 1
                      maxItems: 5
                      x-kubernetes-list-type: set
                  required:
                    - by
                prerequisites:
                  type: array
                  description: An Application is not created, and gets no spec or sync of a release, until the Applications that it requires are Healthy and up to date. It is deleted before them.
                  items:
                    type: object
                    description: Applications that wait for other Applications.
                    properties:
                      match:
                        type: object
                        description: The Applications of the set that have all of these labels wait. If omitted, all wait, except those that requires selects.
                        additionalProperties:
                          type: string
                      requires:
                        type: object
                        description: They wait for the Applications that have all of these labels, in any ApplicationSet of the namespace or in none.
                        additionalProperties:
                          type: string
                        minProperties: 1
                      sameLabels:
                        type: array
                        description: An Application waits only for those that have its own values of these labels. If omitted, it waits for those with the same destination cluster. With an empty list, it waits for all.
                        items:
                          type: string
                          description: A label's name.
                          minLength: 1
                          maxLength: 317
                        maxItems: 10
                    required:
                      - requires
                  maxItems: 200
                defaults:
                  type: object
                  description: Settings for all steps. An entry in spec.steps overrides them, setting by setting.
                  properties:
                    soak:
                      type: string
                      description: How long each Application that the release changed must stay Healthy, without a break, before the next step starts or the release completes. A duration such as 90s or 1h30m.
                      maxLength: 40
                      x-kubernetes-validations:
                        - rule: self.matches(r'^(0|([0-9]{1,6}(\.[0-9]{1,3})?(ms|s|m|h)){1,4})$')
                          message: must be a duration with a unit of ms, s, m or h, such as 90s, 10m or 1h30m (a day is 24h)
                    deadline:
                      type: string
                      description: How long an Application may take to become Synced and Healthy before it counts as failed. Time spent waiting for maxUpdate, a sync window, an approval or a pause does not count. 0 means no limit. A duration such as 90s or 1h30m.
                      maxLength: 40
                      x-kubernetes-validations:
                        - rule: self.matches(r'^(0|([0-9]{1,6}(\.[0-9]{1,3})?(ms|s|m|h)){1,4})$')
                          message: must be a duration with a unit of ms, s, m or h, such as 90s, 10m or 1h30m (a day is 24h)
                    rollbackAfter:
                      type: string
                      description: 'With onFailure: Rollback, how long a failure must last before the rollback starts. The default is 0, which rolls back at once. A duration such as 90s or 1h30m.'
                      maxLength: 40
                      x-kubernetes-validations:
                        - rule: self.matches(r'^(0|([0-9]{1,6}(\.[0-9]{1,3})?(ms|s|m|h)){1,4})$')
                          message: must be a duration with a unit of ms, s, m or h, such as 90s, 10m or 1h30m (a day is 24h)
                    approval:
                      type: boolean
                      description: If true, the step starts only after a person has approved the release for it, for example with "rollingsync approve".
                    approvers:
                      type: object
                      description: 'Who may approve the step, or promote past it. Only verified names count, and each person counts once. This implies approval: true.'
                      properties:
                        users:
                          type: array
                          description: These people count.
                          items:
                            type: string
                            description: A user name, in Kubernetes or in Argo CD.
                            minLength: 1
                            maxLength: 253
                          maxItems: 100
                        groups:
                          type: array
                          description: The members of these groups count.
                          items:
                            type: string
                            description: A group's name.
                            minLength: 1
                            maxLength: 253
                          maxItems: 20
                        minimum:
                          type: integer
                          description: How many people must approve. The default is 1.
                          minimum: 1
                          maximum: 20
                      x-kubernetes-validations:
                        - rule: (has(self.users) && size(self.users) > 0) || (has(self.groups) && size(self.groups) > 0)
                          message: name a user or a group
                        - rule: '!has(self.minimum) || !has(self.users) || self.minimum <= size(self.users) || (has(self.groups) && size(self.groups) > 0)'
                          message: minimum is above the number of users, and no group is named
                    diff:
                      type: boolean
                      description: If true, the controller stores what each release changes in the manifests of the step, for "rollingsync diff" and the dashboard. The default is true if the step needs an approval.
                    maxFailures:
                      description: "How many of the step's Applications may fail or miss the deadline without halting the rollout: a number, or a percentage such as 5%, which is rounded down."
                      x-kubernetes-int-or-string: true
                      pattern: ^([0-9]{1,9}|(100|[0-9]{1,2})%)$
                      minimum: 0
                    waves:
                      type: array
                      description: Splits the step into waves, each with the step's soak and checks after it. Each entry says how many Applications have the release after that wave, and the last wave takes the rest. So [1, 10%, 50%] gives four waves. An empty list gives one.
                      items:
                        description: A number, or a percentage such as 10%, which is rounded down to at least 1.
                        x-kubernetes-int-or-string: true
                        pattern: ^([1-9][0-9]{0,8}|(100|[1-9][0-9]?)%)$
                        minimum: 1
                      maxItems: 20
                    waveBy:
                      type: string
                      description: A label, such as cluster. The waves then count its values instead of Applications, and Applications with the same value are in one wave.
                      minLength: 1
                      maxLength: 317
                    checks:
                      type: array
                      description: Checks that must pass before the rollout goes on. They run repeatedly during the soak, and once more after it ends.
                      items:
                        type: object
                        description: A check of the step's Applications. Set either prometheus or http. A failed check halts the rollout. After an error or an empty result, the rollout waits.
                        properties:
                          name:
                            type: string
                            description: The name under which the check appears in the rollout's status.
                            minLength: 1
                            maxLength: 63
                          interval:
                            type: string
                            description: How often the check runs. The default is 30s, and the minimum is 1s. A duration such as 90s or 1h30m.
                            maxLength: 40
                            x-kubernetes-validations:
                              - rule: self.matches(r'^(0|([0-9]{1,6}(\.[0-9]{1,3})?(ms|s|m|h)){1,4})$')
                                message: must be a duration with a unit of ms, s, m or h, such as 90s, 10m or 1h30m (a day is 24h)
                          prometheus:
                            type: object
                            description: A Prometheus instant query. The check passes if the query returns data and every value is within min and max. Set min, max or both.
                            properties:
                              address:
                                type: string
                                description: The base URL of Prometheus.
                                maxLength: 2048
                                pattern: ^https?://[^\s/]
                              query:
                                type: string
                                description: The query, in PromQL. It may contain placeholders such as {{app.name}} and {{revision}}.
                                minLength: 1
                                maxLength: 8192
                              min:
                                type: number
                                description: The lowest value that passes.
                              max:
                                type: number
                                description: The highest value that passes.
                              headers:
                                type: array
                                description: HTTP headers to send, such as Authorization.
                                items:
                                  type: object
                                  description: An HTTP header. Set either value or secretRef.
                                  properties:
                                    name:
                                      type: string
                                      description: The header's name.
                                      maxLength: 253
                                      pattern: ^[A-Za-z0-9_-]+$
                                    value:
                                      type: string
                                      description: The header's value, in plain text. For a credential, use secretRef instead.
                                      maxLength: 4096
                                    secretRef:
                                      type: object
                                      description: A key of a Secret in the policy's namespace. The Secret must have the label rollingsync.dev/secret-type=policy.
                                      properties:
                                        name:
                                          type: string
                                          description: The Secret's name.
                                          minLength: 1
                                          maxLength: 253
                                        key:
                                          type: string
                                          description: The key in the Secret's data.
                                          minLength: 1
                                          maxLength: 253
                                      required:
                                        - name
                                        - key
                                  required:
                                    - name
                                  x-kubernetes-validations:
                                    - rule: has(self.value) != has(self.secretRef)
                                      message: set either value or secretRef
                                maxItems: 20
                            required:
                              - address
                              - query
                            x-kubernetes-validations:
                              - rule: has(self.min) || has(self.max)
                                message: set min, max or both
                              - rule: '!has(self.min) || !has(self.max) || self.min <= self.max'
                                message: min is above max
                          http:
                            type: object
                            description: An HTTP GET request. The check passes if the response has a 2xx status.
                            properties:
                              url:
                                type: string
                                description: The URL to request. It may contain placeholders such as {{app.name}} and {{revision}}.
                                maxLength: 2048
                                pattern: ^https?://[^\s/]
                              headers:
                                type: array
                                description: HTTP headers to send, such as Authorization.
                                items:
                                  type: object
                                  description: An HTTP header. Set either value or secretRef.
                                  properties:
                                    name:
                                      type: string
                                      description: The header's name.
                                      maxLength: 253
                                      pattern: ^[A-Za-z0-9_-]+$
                                    value:
                                      type: string
                                      description: The header's value, in plain text. For a credential, use secretRef instead.
                                      maxLength: 4096
                                    secretRef:
                                      type: object
                                      description: A key of a Secret in the policy's namespace. The Secret must have the label rollingsync.dev/secret-type=policy.
                                      properties:
                                        name:
                                          type: string
                                          description: The Secret's name.
                                          minLength: 1
                                          maxLength: 253
                                        key:
                                          type: string
                                          description: The key in the Secret's data.
                                          minLength: 1
                                          maxLength: 253
                                      required:
                                        - name
                                        - key
                                  required:
                                    - name
                                  x-kubernetes-validations:
                                    - rule: has(self.value) != has(self.secretRef)
                                      message: set either value or secretRef
                                maxItems: 20
                            required:
                              - url
                        required:
                          - name
                        x-kubernetes-validations:
                          - rule: has(self.prometheus) != has(self.http)
                            message: set either prometheus or http
                      maxItems: 20
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - name
                steps:
                  type: array
                  description: Settings for particular steps. If several entries give a step the same setting, the strictest value applies, and the checks of all those entries run.
                  items:
                    type: object
                    description: Settings for the steps that match selects.
                    properties:
                      match:
                        type: object
                        description: Application labels. The entry applies to every step that contains an Application with all of these labels.
                        additionalProperties:
                          type: string
                        minProperties: 1
                      soak:
                        type: string
                        description: How long each Application that the release changed must stay Healthy, without a break, before the next step starts or the release completes. A duration such as 90s or 1h30m.
                        maxLength: 40
                        x-kubernetes-validations:
                          - rule: self.matches(r'^(0|([0-9]{1,6}(\.[0-9]{1,3})?(ms|s|m|h)){1,4})$')
                            message: must be a duration with a unit of ms, s, m or h, such as 90s, 10m or 1h30m (a day is 24h)
                      deadline:
                        type: string
                        description: How long an Application may take to become Synced and Healthy before it counts as failed. Time spent waiting for maxUpdate, a sync window, an approval or a pause does not count. 0 means no limit. A duration such as 90s or 1h30m.
                        maxLength: 40
                        x-kubernetes-validations:
                          - rule: self.matches(r'^(0|([0-9]{1,6}(\.[0-9]{1,3})?(ms|s|m|h)){1,4})$')
                            message: must be a duration with a unit of ms, s, m or h, such as 90s, 10m or 1h30m (a day is 24h)
                      rollbackAfter:
                        type: string
                        description: 'With onFailure: Rollback, how long a failure must last before the rollback starts. The default is 0, which rolls back at once. A duration such as 90s or 1h30m.'
                        maxLength: 40
                        x-kubernetes-validations:
                          - rule: self.matches(r'^(0|([0-9]{1,6}(\.[0-9]{1,3})?(ms|s|m|h)){1,4})$')
                            message: must be a duration with a unit of ms, s, m or h, such as 90s, 10m or 1h30m (a day is 24h)
                      approval:
                        type: boolean
                        description: If true, the step starts only after a person has approved the release for it, for example with "rollingsync approve".
                      approvers:
                        type: object
                        description: 'Who may approve the step, or promote past it. Only verified names count, and each person counts once. This implies approval: true.'
                        properties:
                          users:
                            type: array
                            description: These people count.
                            items:
                              type: string
                              description: A user name, in Kubernetes or in Argo CD.
                              minLength: 1
                              maxLength: 253
                            maxItems: 100
                          groups:
                            type: array
                            description: The members of these groups count.
                            items:
                              type: string
                              description: A group's name.
                              minLength: 1
                              maxLength: 253
                            maxItems: 20
                          minimum:
                            type: integer
                            description: How many people must approve. The default is 1.
                            minimum: 1
                            maximum: 20
                        x-kubernetes-validations:
                          - rule: (has(self.users) && size(self.users) > 0) || (has(self.groups) && size(self.groups) > 0)
                            message: name a user or a group
                          - rule: '!has(self.minimum) || !has(self.users) || self.minimum <= size(self.users) || (has(self.groups) && size(self.groups) > 0)'
                            message: minimum is above the number of users, and no group is named
                      diff:
                        type: boolean
                        description: If true, the controller stores what each release changes in the manifests of the step, for "rollingsync diff" and the dashboard. The default is true if the step needs an approval.
                      maxFailures:
                        description: "How many of the step's Applications may fail or miss the deadline without halting the rollout: a number, or a percentage such as 5%, which is rounded down."
                        x-kubernetes-int-or-string: true
                        pattern: ^([0-9]{1,9}|(100|[0-9]{1,2})%)$
                        minimum: 0
                      waves:
                        type: array
                        description: Splits the step into waves, each with the step's soak and checks after it. Each entry says how many Applications have the release after that wave, and the last wave takes the rest. So [1, 10%, 50%] gives four waves. An empty list gives one.
                        items:
                          description: A number, or a percentage such as 10%, which is rounded down to at least 1.
                          x-kubernetes-int-or-string: true
                          pattern: ^([1-9][0-9]{0,8}|(100|[1-9][0-9]?)%)$
                          minimum: 1
                        maxItems: 20
                      waveBy:
                        type: string
                        description: A label, such as cluster. The waves then count its values instead of Applications, and Applications with the same value are in one wave.
                        minLength: 1
                        maxLength: 317
                      checks:
                        type: array
                        description: Checks that must pass before the rollout goes on. They run repeatedly during the soak, and once more after it ends.
                        items:
                          type: object
                          description: A check of the step's Applications. Set either prometheus or http. A failed check halts the rollout. After an error or an empty result, the rollout waits.
                          properties:
                            name:
                              type: string
                              description: The name under which the check appears in the rollout's status.
                              minLength: 1
                              maxLength: 63
                            interval:
                              type: string
                              description: How often the check runs. The default is 30s, and the minimum is 1s. A duration such as 90s or 1h30m.
                              maxLength: 40
                              x-kubernetes-validations:
                                - rule: self.matches(r'^(0|([0-9]{1,6}(\.[0-9]{1,3})?(ms|s|m|h)){1,4})$')
                                  message: must be a duration with a unit of ms, s, m or h, such as 90s, 10m or 1h30m (a day is 24h)
                            prometheus:
                              type: object
                              description: A Prometheus instant query. The check passes if the query returns data and every value is within min and max. Set min, max or both.
                              properties:
                                address:
                                  type: string
                                  description: The base URL of Prometheus.
                                  maxLength: 2048
                                  pattern: ^https?://[^\s/]
                                query:
                                  type: string
                                  description: The query, in PromQL. It may contain placeholders such as {{app.name}} and {{revision}}.
                                  minLength: 1
                                  maxLength: 8192
                                min:
                                  type: number
                                  description: The lowest value that passes.
                                max:
                                  type: number
                                  description: The highest value that passes.
                                headers:
                                  type: array
                                  description: HTTP headers to send, such as Authorization.
                                  items:
                                    type: object
                                    description: An HTTP header. Set either value or secretRef.
                                    properties:
                                      name:
                                        type: string
                                        description: The header's name.
                                        maxLength: 253
                                        pattern: ^[A-Za-z0-9_-]+$
                                      value:
                                        type: string
                                        description: The header's value, in plain text. For a credential, use secretRef instead.
                                        maxLength: 4096
                                      secretRef:
                                        type: object
                                        description: A key of a Secret in the policy's namespace. The Secret must have the label rollingsync.dev/secret-type=policy.
                                        properties:
                                          name:
                                            type: string
                                            description: The Secret's name.
                                            minLength: 1
                                            maxLength: 253
                                          key:
                                            type: string
                                            description: The key in the Secret's data.
                                            minLength: 1
                                            maxLength: 253
                                        required:
                                          - name
                                          - key
                                    required:
                                      - name
                                    x-kubernetes-validations:
                                      - rule: has(self.value) != has(self.secretRef)
                                        message: set either value or secretRef
                                  maxItems: 20
                              required:
                                - address
                                - query
                              x-kubernetes-validations:
                                - rule: has(self.min) || has(self.max)
                                  message: set min, max or both
                                - rule: '!has(self.min) || !has(self.max) || self.min <= self.max'
                                  message: min is above max
                            http:
                              type: object
                              description: An HTTP GET request. The check passes if the response has a 2xx status.
                              properties:
                                url:
                                  type: string
                                  description: The URL to request. It may contain placeholders such as {{app.name}} and {{revision}}.
                                  maxLength: 2048
                                  pattern: ^https?://[^\s/]
                                headers:
                                  type: array
                                  description: HTTP headers to send, such as Authorization.
                                  items:
                                    type: object
                                    description: An HTTP header. Set either value or secretRef.
                                    properties:
                                      name:
                                        type: string
                                        description: The header's name.
                                        maxLength: 253
                                        pattern: ^[A-Za-z0-9_-]+$
                                      value:
                                        type: string
                                        description: The header's value, in plain text. For a credential, use secretRef instead.
                                        maxLength: 4096
                                      secretRef:
                                        type: object
                                        description: A key of a Secret in the policy's namespace. The Secret must have the label rollingsync.dev/secret-type=policy.
                                        properties:
                                          name:
                                            type: string
                                            description: The Secret's name.
                                            minLength: 1
                                            maxLength: 253
                                          key:
                                            type: string
                                            description: The key in the Secret's data.
                                            minLength: 1
                                            maxLength: 253
                                        required:
                                          - name
                                          - key
                                    required:
                                      - name
                                    x-kubernetes-validations:
                                      - rule: has(self.value) != has(self.secretRef)
                                        message: set either value or secretRef
                                  maxItems: 20
                              required:
                                - url
                          required:
                            - name
                          x-kubernetes-validations:
                            - rule: has(self.prometheus) != has(self.http)
                              message: set either prometheus or http
                        maxItems: 20
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - name
                    required:
                      - match
                    x-kubernetes-validations:
                      - rule: '!has(self.approvers) || !has(self.approval) || self.approval'
                        message: 'approvers has no effect with approval: false'
                  maxItems: 100
                onFailure:
                  type: string
                  description: What happens when a step fails. Halt, the default, stops the rollout where it is. Rollback returns the Applications that the release reached to their previous spec and revision.
                  enum:
                    - Halt
                    - Rollback
                onNewRelease:
                  type: string
                  description: What happens when a commit arrives during a rollout. With Supersede, the default, a new release replaces the current release at once. With Finish, the commit waits until the current release is complete or halted. With Pipeline, each step finishes what it has begun, and then takes the newest release that the steps before it have passed. Pipeline implies pinRevisions and createInOrder.
                  enum:
                    - Supersede
                    - Finish
                    - Pipeline
                pinRevisions:
                  type: boolean
                  description: If true, each source's targetRevision in an Application is the exact revision of its release. An Application that waits for its turn is then Synced, and self-heal works. The controller notices new commits itself.
                createInOrder:
                  type: boolean
                  description: If true, a new Application is not created until the rollout reaches its step.
                protectFromDeletion:
                  type: boolean
                  description: If true, the Applications of a deleted ApplicationSet are kept until a person confirms their deletion.
                dependsOn:
                  type: array
                  description: Other ApplicationSets in the same namespace. No Application is updated until their rollouts have finished.
                  items:
                    type: string
                    description: The name of an ApplicationSet.
                    minLength: 1
                    maxLength: 253
                  maxItems: 100
                notify:
                  type: array
                  description: Webhooks to notify of the rollout's events.
                  items:
                    type: object
                    description: A webhook that receives the rollout's events, as JSON that Slack's incoming webhooks accept. Set either url or urlSecretRef. A failed notification never delays a rollout.
                    properties:
                      url:
                        type: string
                        description: The webhook's URL, in plain text. If the URL contains a credential, use urlSecretRef instead.
                        maxLength: 2048
                        pattern: ^https?://[^\s/]
                      urlSecretRef:
                        type: object
                        description: A key of a Secret in the policy's namespace. The Secret must have the label rollingsync.dev/secret-type=policy.
                        properties:
                          name:
                            type: string
                            description: The Secret's name.
                            minLength: 1
                            maxLength: 253
                          key:
                            type: string
                            description: The key in the Secret's data.
                            minLength: 1
                            maxLength: 253
                        required:
                          - name
                          - key
                      headers:
                        type: array
                        description: HTTP headers to send, such as Authorization.
                        items:
                          type: object
                          description: An HTTP header. Set either value or secretRef.
                          properties:
                            name:
                              type: string
                              description: The header's name.
                              maxLength: 253
                              pattern: ^[A-Za-z0-9_-]+$
                            value:
                              type: string
                              description: The header's value, in plain text. For a credential, use secretRef instead.
                              maxLength: 4096
                            secretRef:
                              type: object
                              description: A key of a Secret in the policy's namespace. The Secret must have the label rollingsync.dev/secret-type=policy.
                              properties:
                                name:
                                  type: string
                                  description: The Secret's name.
                                  minLength: 1
                                  maxLength: 253
                                key:
                                  type: string
                                  description: The key in the Secret's data.
                                  minLength: 1
                                  maxLength: 253
                              required:
                                - name
                                - key
                          required:
                            - name
                          x-kubernetes-validations:
                            - rule: has(self.value) != has(self.secretRef)
                              message: set either value or secretRef
                        maxItems: 20
                      events:
                        type: array
                        description: The events to send. The default is started, stepOpened, approvalNeeded, halted, rolledBack, completed.
                        items:
                          type: string
                          description: An event.
                          enum:
                            - started
                            - stepOpened
                            - approvalNeeded
                            - halted
                            - rolledBack
                            - completed
                            - promoted
                            - skipped
                            - aborted
                            - paused
                            - resumed
                    x-kubernetes-validations:
                      - rule: has(self.url) != has(self.urlSecretRef)
                        message: set either url or urlSecretRef
                  maxItems: 20
                drift:
                  type: object
                  description: Differences between the live resources and their source that should not block a rollout.
                  properties:
                    ignoreRestarts:
                      type: boolean
                      description: If true, adds ignoreDifferences to each Application, so that restarting a workload does not make the Application OutOfSync.
                    acceptOutOfSync:
                      type: array
                      description: Resources that may stay OutOfSync. After a successful sync, an Application counts as Synced if only these resources differ.
                      items:
                        type: object
                        description: Selects resources by group, kind, name and namespace.
                        properties:
                          group:
                            type: string
                            description: The API group, such as apps. The default is the core group.
                          kind:
                            type: string
                            description: The kind, such as Deployment.
                            minLength: 1
                            maxLength: 253
                          name:
                            type: string
                            description: The resource's name. If omitted, any name matches.
                            minLength: 1
                            maxLength: 253
                          namespace:
                            type: string
                            description: The resource's namespace. If omitted, any namespace matches.
                            minLength: 1
                            maxLength: 253
                        required:
                          - kind
                      maxItems: 200
                restartOnConfigChange:
                  type: boolean
                  description: If true, when a sync changes a ConfigMap or Secret, the workloads that use it are restarted.
                recreate:
                  type: object
                  description: Deletes and recreates a resource when a sync fails only because one of its fields is immutable.
                  properties:
                    kinds:
                      type: array
                      description: The only kinds that may be recreated.
                      items:
                        type: string
                        description: A kind, such as Job.
                        minLength: 1
                        maxLength: 253
                      maxItems: 100
                  required:
                    - kinds
