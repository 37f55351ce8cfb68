/** What a commit, a chart's version or an OCI artifact says about itself. Its author wrote all of it, so show it as text. */
export interface RevisionInfo {
  /** One line, of at most 200 characters. */
  subject?: string;
  /** A name without an email address, of at most 100 characters. */
  author?: string;
  /** RFC 3339. */
  date?: string;
  /** An http or https URL without credentials, of at most 500 characters. */
  link?: string;
}
