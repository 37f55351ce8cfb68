/** The part of the repo-server's protocol that we speak. A server ignores the fields that are newer than it is. */
import protobuf from 'protobufjs';
import { MANIFEST_MESSAGES } from './repo-server-manifest-messages.ts';

export const { root } = protobuf.parse(
  `syntax = "proto3";

  message Repository {
    string repo = 1;
    string username = 2;
    string password = 3;
    string sshPrivateKey = 4;
    bool insecureIgnoreHostKey = 6;
    bool insecure = 7;
    bool enableLfs = 8;
    string tlsClientCertData = 9;
    string tlsClientCertKey = 10;
    string type = 11;
    string name = 12;
    bool inheritedCreds = 13;
    bool enableOCI = 14;
    string githubAppPrivateKey = 15;
    int64 githubAppID = 16;
    int64 githubAppInstallationID = 17;
    string githubAppEnterpriseBaseUrl = 18;
    string proxy = 19;
    string project = 20;
    string gcpServiceAccountKey = 21;
    bool forceHttpBasicAuth = 22;
    string noProxy = 23;
    bool useAzureWorkloadIdentity = 24;
    string bearerToken = 25;
    bool insecureOCIForceHttp = 26;
    int64 depth = 27;
    string azureServicePrincipalClientId = 29;
    string azureServicePrincipalClientSecret = 30;
    string azureServicePrincipalTenantId = 31;
    string azureActiveDirectoryEndpoint = 32;
  }

  message Source { string repoURL = 1; string chart = 12; string tagPrefix = 15; }
  message Spec { Source source = 1; }
  message Application { Spec spec = 2; }
  message ResolveRevisionRequest {
    Repository repo = 1;
    Application app = 2;
    string revision = 3;
    bool noRevisionCache = 5;
  }
  message ResolveRevisionResponse { string revision = 1; }

  message GetRevisionMetadataRequest { Repository repo = 1; string revision = 2; bool checkSignature = 3; }
  message Time { int64 seconds = 1; }
  message GetRevisionMetadataResponse { string author = 1; Time date = 2; string message = 4; string signatureInfo = 5; }

  message GetRevisionChartDetailsRequest { Repository repo = 1; string name = 2; string revision = 3; }
  message GetRevisionChartDetailsResponse { string description = 1; string home = 2; repeated string maintainers = 3; }

  message GetOCIMetadataRequest { Repository repo = 1; string revision = 3; }
  message GetOCIMetadataResponse {
    string createdAt = 1;
    string authors = 2;
    string sourceUrl = 5;
    string version = 6;
    string description = 7;
  }

  message PolicyRepo { string url = 1; }
  message GpgPolicy { string mode = 1; repeated string keys = 3; }
  message GitPolicy { repeated PolicyRepo repos = 1; GpgPolicy gpg = 2; }
  message GitIntegrity { repeated GitPolicy policies = 1; }
  message SourceIntegrity { GitIntegrity git = 1; }

  message GetGitDirectoriesRequest {
    Repository repo = 1;
    bool submodules = 2;
    string revision = 3;
    bool noRevisionCache = 4;
    bool verifyCommit = 5;
    SourceIntegrity sourceIntegrity = 6;
  }
  message GetGitDirectoriesResponse { repeated string paths = 1; }

  message GetGitFilesRequest {
    Repository repo = 1;
    bool submodules = 2;
    string revision = 3;
    string pattern = 4;
    bool newGlobbing = 5;
    bool noRevisionCache = 6;
    bool verifyCommit = 7;
    SourceIntegrity sourceIntegrity = 8;
  }
  // A map on the wire. Read as its entries, no file's name becomes an object's key.
  message File { string path = 1; bytes content = 2; }
  message GetGitFilesResponse { repeated File files = 1; }

  message GetOciDirectoriesRequest { Repository repo = 1; string revision = 2; bool noRevisionCache = 3; }
  message GetOciDirectoriesResponse { repeated string paths = 1; }

  message GetOciFilesRequest { Repository repo = 1; string revision = 2; string glob = 3; bool noRevisionCache = 4; }
  message GetOciFilesResponse { repeated File files = 1; }

  ${MANIFEST_MESSAGES}`,
  { keepCase: true },
);

export interface Responses {
  ResolveRevision: { revision: string };
  GetRevisionMetadata: { author: string; date: { seconds: number } | null; message: string; signatureInfo: string };
  GetRevisionChartDetails: { description: string; home: string; maintainers: string[] };
  GetOCIMetadata: { createdAt: string; authors: string; sourceUrl: string; version: string; description: string };
  GenerateManifest: { manifests: string[] };
  GetGitDirectories: { paths: string[] };
  GetGitFiles: { files: { path: string; content: Uint8Array }[] };
  GetOciDirectories: Responses['GetGitDirectories'];
  GetOciFiles: Responses['GetGitFiles'];
}
export type Method = keyof Responses;

export function encodeRequest(method: Method, request: object): Buffer {
  const type = root.lookupType(`${method}Request`);
  return Buffer.from(type.encode(type.fromObject(request)).finish());
}

export function decodeResponse<M extends Method>(method: M, bytes: Buffer): Responses[M] {
  const type = root.lookupType(`${method}Response`);
  return type.toObject(type.decode(bytes), { defaults: true, longs: Number }) as Responses[M];
}
