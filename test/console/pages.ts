export const PAGES =
  `chat approvals questions proposals notes skills agents agents/griffin jobs incidents people departments company policies
  what-if grants preapprovals connections peers usage audit settings runs me`.split(/\s+/);
