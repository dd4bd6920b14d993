/** The path of the request that carries a mail to a stand-in. */
export const MAIL_PATH = '/.smtp';

/** That call's name in points, reports and suites. */
export const MAIL_CALL = 'SMTP mail';
