/** The settings of a group, from code or from the environment. */
@NullMarked
package config;

import org.jspecify.annotations.NullMarked;
