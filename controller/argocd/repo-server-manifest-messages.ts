/** The messages of GenerateManifest. `ApplicationSource` must be complete, since a missing field changes the manifests. */
export const MANIFEST_MESSAGES = `
  message GenerateManifestRequest {
    Repository repo = 1;
    string revision = 2;
    bool noCache = 3;
    string appLabelKey = 4;
    string appName = 5;
    string namespace = 8;
    ApplicationSource applicationSource = 10;
    repeated Repository repos = 11;
    KustomizeOptions kustomizeOptions = 13;
    string kubeVersion = 14;
    repeated string apiVersions = 15;
    repeated RepoCreds helmRepoCreds = 17;
    string trackingMethod = 19;
    map<string, bool> enabledSourceTypes = 20;
    HelmOptions helmOptions = 21;
    bool hasMultipleSources = 22;
    map<string, RefTarget> refSources = 23;
    repeated string projectSourceRepos = 24;
    string projectName = 25;
    string annotationManifestGeneratePaths = 26;
    string installationID = 27;
  }
  message GenerateManifestResponse { repeated string manifests = 1; }

  message KustomizeOptions { string buildOptions = 1; string binaryPath = 2; repeated KustomizeVersion versions = 3; }
  message KustomizeVersion { string name = 1; string path = 2; string buildOptions = 3; }
  message HelmOptions { repeated string valuesFileSchemes = 1; }
  message RefTarget { Repository repo = 1; string targetRevision = 2; string chart = 3; }
  message RepoCreds {
    string url = 1;
    string username = 2;
    string password = 3;
    string sshPrivateKey = 4;
    string tlsClientCertData = 5;
    string tlsClientCertKey = 6;
    string githubAppPrivateKey = 7;
    int64 githubAppID = 8;
    int64 githubAppInstallationID = 9;
    string githubAppEnterpriseBaseUrl = 10;
    bool enableOCI = 11;
    string type = 12;
    string gcpServiceAccountKey = 13;
    string proxy = 19;
    bool forceHttpBasicAuth = 20;
    string noProxy = 23;
    bool useAzureWorkloadIdentity = 24;
    string bearerToken = 25;
    bool insecureOCIForceHttp = 26;
  }

  message ApplicationSource {
    string repoURL = 1;
    string path = 2;
    string targetRevision = 4;
    Helm helm = 7;
    Kustomize kustomize = 8;
    Directory directory = 10;
    Plugin plugin = 11;
    string chart = 12;
    string ref = 13;
    string name = 14;
    string tagPrefix = 15;
  }

  message Helm {
    repeated string valueFiles = 1;
    repeated HelmParameter parameters = 2;
    string releaseName = 3;
    string values = 4;
    repeated HelmFileParameter fileParameters = 5;
    string version = 6;
    bool passCredentials = 7;
    bool ignoreMissingValueFiles = 8;
    bool skipCrds = 9;
    RawExtension valuesObject = 10;
    string namespace = 11;
    string kubeVersion = 12;
    repeated string apiVersions = 13;
    bool skipTests = 14;
    bool skipSchemaValidation = 15;
  }
  message HelmParameter { string name = 1; string value = 2; bool forceString = 3; }
  message HelmFileParameter { string name = 1; string path = 2; }
  message RawExtension { bytes raw = 1; }

  message Kustomize {
    string namePrefix = 1;
    string nameSuffix = 2;
    repeated string images = 3;
    map<string, string> commonLabels = 4;
    string version = 5;
    map<string, string> commonAnnotations = 6;
    bool forceCommonLabels = 7;
    bool forceCommonAnnotations = 8;
    string namespace = 9;
    bool commonAnnotationsEnvsubst = 10;
    repeated KustomizeReplica replicas = 11;
    repeated KustomizePatch patches = 12;
    repeated string components = 13;
    bool labelWithoutSelector = 14;
    string kubeVersion = 15;
    repeated string apiVersions = 16;
    bool ignoreMissingComponents = 17;
    bool labelIncludeTemplates = 18;
  }
  message KustomizeReplica { string name = 1; IntOrString count = 2; }
  message IntOrString { int64 type = 1; int32 intVal = 2; string strVal = 3; }
  message KustomizePatch { string path = 1; string patch = 2; KustomizeSelector target = 3; map<string, bool> options = 4; }
  message KustomizeSelector { KustomizeResId resId = 1; string annotationSelector = 2; string labelSelector = 3; }
  message KustomizeResId { KustomizeGvk gvk = 1; string name = 2; string namespace = 3; }
  message KustomizeGvk { string group = 1; string version = 2; string kind = 3; }

  message Directory { bool recurse = 1; Jsonnet jsonnet = 2; string exclude = 3; string include = 4; }
  message Jsonnet { repeated JsonnetVar extVars = 1; repeated JsonnetVar tlas = 2; repeated string libs = 3; }
  message JsonnetVar { string name = 1; string value = 2; bool code = 3; }

  message Plugin { string name = 1; repeated EnvEntry env = 2; repeated PluginParameter parameters = 3; }
  message EnvEntry { string name = 1; string value = 2; }
  message PluginParameter { string name = 1; OptionalMap map = 3; OptionalArray array = 4; optional string string = 5; }
  message OptionalMap { map<string, string> map = 1; }
  message OptionalArray { repeated string array = 1; }`;
